// The 2D convolution layer of neural networks (a cross-correlation), with stride, padding, dilation and
// groups:
//   result = activation(weights * input + bias + residual).
// A tensor is an array of planes, one below another. A GPU convolves directly, and the CPU uses im2col on one
// row at a time. to_tensor() resizes and normalises a picture into such planes.
#include "base/parallel.h"
#include "imgproc/arguments.h"
#include "imgproc/batches.h"
#include "imgproc/geometry/resampling.h"
#include "imgproc/nn/convolution.launch.h"
#include "pixmoor/batch.h"
#include "pixmoor/network.h"

namespace pixmoor {
namespace {

using kernels::ConvolutionAxis;

struct Plan {
  ConvolutionAxis across;
  ConvolutionAxis down;
  kernels::Finish finish;
  int inputs;  ///< The input planes of each group.
  int outputs;
};

ConvolutionAxis axis_of(int size, const Convolution& how, int Size::* side) {
  const int positions = size + 2 * how.padding.*side - how.dilation.*side * (how.size.*side - 1);
  if (positions < 1 && size > 0) fail<InputError>("size, with its dilation, is larger than the padded input");
  return {size,
          size > 0 ? divide_up(positions, how.stride.*side) : 0,
          how.size.*side,
          how.stride.*side,
          how.padding.*side,
          how.dilation.*side};
}

Plan plan_of(const Shape& input, const Convolution& how) {
  if (input.channels != 1 || (input.type != ElementType::f32 && input.type != ElementType::f16)) {
    fail<InputError>("input is {}; expected planes of one f32 or f16", describe(input));
  }
  require_size(how.size, 1, 255);
  require_size(how.stride, 1, 255, "stride");
  require_size(how.padding, 0, max_window, "padding");
  require_size(how.dilation, 1, 255, "dilation");
  require_within(how.groups, 1, 65535, "groups");
  require_within(how.slope, -1e6, 1e6, "slope");
  const Shape& weights = how.weights.shape();
  const int taps = how.size.width * how.size.height;
  if (weights.empty() ||
      weights !=
          Shape{round_down(weights.width, taps), round_down(weights.height, how.groups), 1, input.type} ||
      weights.height > 65535) {
    fail<InputError>(
        "weights is {}; expected the input's type, rows of whole filters of {} taps, and as many rows for "
        "each of {} groups",
        describe(weights), taps, how.groups);
  }
  const std::int64_t planes = std::int64_t{weights.width / taps} * how.groups;
  if (input.height % planes != 0)
    fail<InputError>("input has {} rows, which are not the {} planes that weights takes", input.height,
                     planes);
  if (!is_absent(how.bias)) require_shape(how.bias.shape(), {weights.height, 1, 1, input.type}, "bias");
  const Activation activation = how.activation;
  return {axis_of(input.width, how, &Size::width),
          axis_of(static_cast<int>(input.height / planes), how, &Size::height),
          {(is_absent(how.bias) ? 0 : kernels::adds_bias) |
               (activation == Activation::relu6 ? kernels::caps_at_six : 0),
           0,
           activation == Activation::none         ? 1
           : activation == Activation::leaky_relu ? how.slope
                                                  : 0},
          weights.width / taps,
          weights.height / how.groups};
}

rows::Row floats_of(const Image& image) {
  rows::Row values(std::size_t{1} * image.width() * image.height());
  for (int y = 0; y < image.height() && image.width() > 0; ++y)
    rows::load(image, y, &values[std::size_t{1} * y * image.width()]);
  return values;
}

/// The im2col step for one group and one row of the result: `lines` gets a line of inputs for each weight of
/// a filter.
void gather_lines(const Image& input, const Plan& plan, int group, int y, rows::Row& row, rows::Row& lines) {
  const auto& [across, down, finish, inputs, outputs] = plan;
  float* line = lines.data();
  for (int i = 0; i < inputs * down.taps; ++i) {
    const int from = input_under(down, y, i % down.taps);
    float* first = &row[across.padding];
    from >= 0 && from < down.size
        ? rows::load(input, (group * inputs + i / down.taps) * down.size + from, first)
        : static_cast<void>(std::fill_n(first, across.size, 0));
    for (int tap = 0; tap < across.taps; ++tap, line += across.result_size) {
      const float* start = &row[tap * across.dilation];
      if (across.stride == 1) std::copy_n(start, across.result_size, line);
      for (int x = 0; x < across.result_size && across.stride > 1; ++x) line[x] = start[x * across.stride];
    }
  }
}

void convolve_cpu(Stream& stream, const Image& input, const Convolution& how, const Plan& plan,
                  const Image& residual, const Image& target) {
  const rows::Row weights = floats_of(on_cpu(stream, how.weights));
  const rows::Row bias = floats_of(on_cpu(stream, how.bias));
  const std::size_t count = how.weights.width();
  const int width = plan.across.result_size;
  const int height = plan.down.result_size;
  parallel_strips(how.groups * height, 8, [&](int begin, int end) {
    rows::Row row(plan.across.size + 2 * plan.across.padding);
    rows::Row lines(count * width);
    rows::Row sums(width);
    rows::Row extra(width);
    std::vector<const float*> terms;
    for (std::size_t i = 0; i < count; ++i) terms.push_back(&lines[i * width]);
    for (int task = begin; task < end; ++task) {
      gather_lines(input, plan, task / height, task % height, row, lines);
      for (int plane = task / height * plan.outputs; plane < (task / height + 1) * plan.outputs; ++plane) {
        rows::weigh(terms, &weights[plane * count], sums.data(), width);
        if (!residual.shape().empty()) rows::load(residual, plane * height + task % height, extra.data());
        std::ranges::transform(sums, extra, sums.begin(),
                               [finish = plan.finish, own = bias.empty() ? 0 : bias[plane]](
                                   float sum, float more) { return activated(finish, sum + more + own); });
        rows::store(sums.data(), target, plane * height + task % height);
      }
    }
  });
}

}  // namespace

DeviceArray conv2d(Stream& stream, const DeviceArray& input, const Convolution& convolution,
                   const DeviceArray& residual, const DeviceArray& target) {
  Plan plan = plan_of(input.shape(), convolution);
  const auto& [across, down, finish, inputs, outputs] = plan;
  const DeviceArray& weights = convolution.weights;
  const Shape shape{across.result_size,
                    checked_count(std::int64_t{down.result_size} * weights.height(), "the result"), 1,
                    input.shape().type};
  if (!is_absent(residual)) require_shape(residual.shape(), shape, "residual");
  DeviceArray result = make_target(stream, target, shape, {input, weights, convolution.bias, residual});
  if (shape.empty()) return result;
  plan.finish.residual_pitch = element_pitch(residual);
  const ElementType number = stored_as(shape.type);
  if (is_cpu(stream)) {
    convolve_cpu(stream, on_cpu(stream, input), convolution, plan, on_cpu(stream, residual),
                 on_cpu(stream, result));
  } else if (inputs == 1) {
    const auto is_plain = [](const ConvolutionAxis& axis) {
      return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1;
    };
    launch_over(
        stream, shape.width, divide_up(down.result_size, 8), weights.height(),
        kernels::ConvolveDepthwise{number, is_plain(across) && is_plain(down) ? 3 : 0, input, weights,
                                   convolution.bias, residual, result, across, down, finish, inputs, outputs,
                                   element_pitch(input), element_pitch(weights), element_pitch(result)});
  } else {
    launch(stream,
           {divide_up(shape.width * down.result_size, 128 * kernels::convolved_pixels),
            divide_up(outputs, kernels::convolved_planes), convolution.groups},
           kernels::Convolve{number, input, weights, convolution.bias, residual, result, across, down, finish,
                             inputs, outputs, element_pitch(input), element_pitch(weights),
                             element_pitch(result)});
  }
  return result;
}

DeviceArray to_tensor_batch(Stream& stream, const DeviceArray& pictures, int count, Size size,
                            const Normalisation& normalisation, const DeviceArray& target) {
  require_picture(pictures.shape(), "picture");
  picture_height(pictures, count, "the batch");
  require_size(size, 0, pictures.shape().empty() && count > 0 ? 0 : 1 << 20);
  const ElementType type = normalisation.type;
  if (type != ElementType::f32 && type != ElementType::f16)
    fail<InputError>("normalisation's type must be f32 or f16");
  kernels::PlaneScales scales{};
  for (int plane = 0; plane < 3; ++plane) {
    require_within(normalisation.mean[plane], -1e9, 1e9, "mean");
    require_within(normalisation.deviation[plane], 1e-9, 1e9, "deviation");
    scales.scale[plane] = 1 / (white_of(pictures.shape().type) * normalisation.deviation[plane]);
    scales.offset[plane] = -normalisation.mean[plane] / normalisation.deviation[plane];
  }
  const int channels = pictures.channels();
  const int planes = std::min(channels, 3);
  DeviceArray result = make_target(
      stream, target, {size.width, batch_height(size.height * planes, count), 1, type}, {pictures});
  if (result.shape().empty()) return result;
  if (!is_cpu(stream)) {
    launch_over(stream, size.width, size.height, count,
                kernels::MakeTensor{pictures.shape().type,
                                    stored_as(type),
                                    planes,
                                    pictures,
                                    result,
                                    one_of(pixels_of(pictures), count),
                                    {size.width, size.height, element_pitch(result)},
                                    channels,
                                    normalisation.reverse_channels ? 1 : 0,
                                    {kernels::border_replicate, {}},
                                    scales});
    return result;
  }
  const auto make_one = [&](int /*index*/, const Image& picture, const Image& tensor) {
    const Image resized({size.width, size.height, channels, ElementType::f32});
    resize_cpu(picture, Interpolation::linear, resized);
    rows::fill(tensor, [&] {
      return [&](int row, float* values) {
        const int plane = row / size.height;
        const float* from = resized.row<float>(row % size.height) +
                            (normalisation.reverse_channels ? planes - 1 - plane : plane);
        for (int x = 0; x < size.width; ++x)
          values[x] = from[x * channels] * scales.scale[plane] + scales.offset[plane];
      };
    });
  };
  for_each_picture(on_cpu(stream, pictures), on_cpu(stream, result), count, make_one);
  return result;
}

DeviceArray to_tensor(Stream& stream, const DeviceArray& picture, Size size,
                      const Normalisation& normalisation, const DeviceArray& target) {
  return to_tensor_batch(stream, picture, 1, size, normalisation, target);
}

}  // namespace pixmoor
