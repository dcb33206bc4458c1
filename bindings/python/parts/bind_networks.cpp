#include "base/fail.h"
#include "call.h"
#include "parts.h"

namespace pixmoor::python {
namespace {

using Planes = Parameter<Form::planes>;
using PlanesOut = Parameter<Form::planes, true>;

Size transposed(Size size) { return {size.height, size.width}; }

Array convolve(Stream& on, Planes& input, Parameter<Form::matrix>& weights, Parameter<Form::flat>& bias,
               Size stride, Size padding, Size dilation, int groups, Activation activation, float slope,
               Planes& residual, PlanesOut& out) {
  const Axes& kernel = weights.axes();
  const Axes& given = input.axes();
  if (kernel.count != 4)
    fail<InputError>("weights has the shape {}; expected (outputs, inputs / groups, rows, columns)",
                     kernel.text());
  if (given.count == 4 && given.sizes[0] != 1)
    fail<InputError>("input has the shape {}; expected (planes, rows, columns), or a batch of one",
                     given.text());
  const int planes = given.count > 2 ? given.sizes[given.count - 3] : 1;
  if (planes != std::int64_t{kernel.sizes[1]} * groups)
    fail<InputError>("input has {} planes, but weights of {} in {} groups take others", planes, kernel.text(),
                     groups);
  const Convolution convolution{weights.on(on),
                                {kernel.sizes[3], kernel.sizes[2]},
                                transposed(stride),
                                transposed(padding),
                                transposed(dilation),
                                groups,
                                bias.on(on),
                                activation,
                                slope};
  const DeviceArray result = conv2d(on, input.on(on), convolution, residual.on(on), out.on(on));
  const Axes axes = Axes::of_stack(result.shape(), kernel.sizes[0]);
  return {result, on.device(),
          given.count == 4 ? Axes::of({1, axes.sizes[0], axes.sizes[1], axes.sizes[2]}) : axes};
}

}  // namespace

void bind_networks(nb::module_& module) {
  def_operator(module, "conv2d", convolve, "input"_a, "weights"_a, "bias"_a = nb::none(), nb::kw_only(),
               "stride"_a = 1, "padding"_a = 0, "dilation"_a = 1, "groups"_a = 1,
               "activation"_a = Activation::none, "slope"_a = as_written(Convolution().slope),
               "residual"_a = nb::none(), "out"_a = nb::none(),
               "activation(convolution + bias + residual) of one image of (planes, rows, columns), in one "
               "launch. The arguments are "
               "PyTorch's, so pairs are (rows, columns).");
  const Normalisation usual;
  def_operator(
      module, "to_tensor",
      [](Stream& on, Pictures& picture, Size size, std::array<float, 3> mean, std::array<float, 3> deviation,
         bool reverse_channels, ElementType type, PlanesOut& out) {
        const int count = picture.picture_count();
        const int planes = picture.on(on).channels() > 1 ? 3 : 1;
        const Axes axes = picture.is_batch() ? Axes::of({count, planes, size.height, size.width})
                                             : Axes::of({planes, size.height, size.width});
        out.require_axes(axes);
        return Array(to_tensor_batch(on, picture.on(on), count, size,
                                     {mean, deviation, reverse_channels, type}, out.on(on)),
                     on.device(), axes);
      },
      "picture"_a, "size"_a, nb::kw_only(), "mean"_a = usual.mean, "deviation"_a = usual.deviation,
      "reverse_channels"_a = false, "dtype"_a = "float32", "out"_a = nb::none(),
      "Resizes to (width, height), and gives (value - mean) / deviation as (planes, rows, columns), where "
      "white is 1. A batch of (N, H, W, C) gives (N, planes, rows, columns).");
}

}  // namespace pixmoor::python
