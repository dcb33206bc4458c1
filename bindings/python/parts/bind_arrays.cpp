#include <fmt/format.h>

#include "base/fail.h"
#include "call.h"
#include "parts.h"

namespace pixmoor::python {
namespace {

using IntTuple = Annotated<nb::detail::const_name("tuple[int, ...]")>;

using GivenShape = std::variant<int, std::vector<int>>;

Axes axes_from(const GivenShape& given) {
  const int* length = std::get_if<int>(&given);
  const std::vector<int> sizes = length != nullptr ? std::vector{*length} : std::get<std::vector<int>>(given);
  Axes axes{static_cast<int>(sizes.size())};
  if (sizes.size() > axes.sizes.size() || std::ranges::any_of(sizes, [](int size) { return size < 0; }))
    fail<InputError>("a shape has up to 4 sizes, none of them negative");
  std::ranges::copy(sizes, axes.sizes.begin());
  return axes;
}

Shape folded(const Axes& axes, ElementType type) {
  return AxisMapping(axes, Form::elements, type, "the array").shape;
}

Handles handles_of(const Array& self) {
  const Api api = self.device.info().api;
  const auto first = static_cast<std::size_t>(self.first_offset());
  if (api == Api::opencl) {
    const OpenClBuffer own = opencl_buffer(self.pixels);
    return named({{"buffer", address_of(own.buffer)}, {"offset", own.offset + first}});
  }
  if (api != Api::vulkan) return named({{"pointer", address_of(self.pixels.device_pointer()) + first}});
  const VulkanBuffer own = vulkan_buffer(self.pixels);
  return named({{"buffer", address_of(own.buffer)}, {"offset", own.offset + first}});
}

void hand_to(const Array& self, const StreamChoice& consumer, bool writes) {
  const StreamOrQueue other = nb::isinstance<StreamHandle>(consumer)
                                  ? nb::cast<StreamHandle>(consumer).queue->stream
                                  : native_stream(self.device, native_address(consumer));
  without_gil([&] { self.pixels.hand_to(other, writes ? Usage::write : Usage::read); });
}

std::size_t pitch_of(const Array& self) {
  if (self.view_steps)
    fail<InputError>("this slice has no packed rows; see its .strides, or take its .copy()");
  return self.pixels.pitch();
}

Array region_of(const Array& self, int x, int y, int width, int height) {
  if (self.view_steps) fail<InputError>("this slice has no packed rows; index it again to get a rectangle");
  if (AxisMapping(self.axes, Form::image, self.pixels.shape().type, "the array").shape != self.pixels.shape())
    fail<InputError>("an array of {} is no image", self.axes.text());
  return {self.pixels.region(x, y, width, height), self.device};
}

Array view_of(In& array, const DeviceChoice& choice) {
  array.inspect();
  if (!array.is_on_host()) fail<InputError>("view takes an array on the host; use asarray for others");
  const Device device = device_from_python(choice);
  return without_gil([&] { return Array(array.pinned(device), device); });
}

void bind_array(nb::module_& module) {
  nb::class_<Array> array(module, "DeviceArray",
                          "Pixels on a device, as (rows, columns) or (rows, columns, channels). Any stream "
                          "of that device may use "
                          "it, and PyTorch, CuPy and JAX take it through from_dlpack with no copy.",
                          nb::is_weak_referenceable());
  array.def_prop_ro(
           "shape", [](const Array& self) { return IntTuple(to_tuple(self.axes)); }, "As NumPy's.")
      .def_prop_ro(
          "ndim", [](const Array& self) { return self.axes.count; }, "The number of axes.")
      .def_prop_ro(
          "size", [](const Array& self) { return self.axes.elements(); }, "The number of elements.")
      .def_prop_ro(
          "dtype", [](const Array& self) { return self.pixels.shape().type; }, "As NumPy's.")
      .def_prop_ro("pitch", pitch_of, "Bytes from one row to the next.")
      .def_prop_ro(
          "strides",
          [](const Array& self) {
            const Steps steps = self.steps();
            return IntTuple(nb::tuple(nb::cast(std::vector(steps.begin(), steps.begin() + self.axes.count))));
          },
          "As NumPy's, in bytes.")
      .def_prop_ro(
          "device", [](const Array& self) { return self.device; }, "Where it lies.")
      .def_prop_ro(
          "pointer",
          [](const Array& self) { return address_of(self.pixels.device_pointer()) + self.first_offset(); },
          "The address of the first pixel, on CUDA or the CPU. It orders nothing.")
      .def_prop_ro("handles", handles_of, "The addresses of its API's own objects, by name.")
      .def("region", region_of, "x"_a, "y"_a, "width"_a, "height"_a, "A view of a rectangle.")
      .def(
          "copy", [](const Array& self) { return copied_to(self, self.device); }, "A copy with packed rows.")
      .def(
          "to",
          [](const Array& self, const DeviceChoice& choice) {
            const Device device = device_from_python(choice);
            return device == self.device ? self : copied_to(self, device);
          },
          "device"_a,
          "The same pixels on that device: a copy through the host, unless they are there already.")
      .def("hand_to", hand_to, "consumer"_a, nb::kw_only(), "writes"_a = true,
           "Makes a stream wait for the work on it, and pixmoor's next use wait for that stream.")
      .def("_repr_png_",
           [](nb::handle self) {
             return Anything(nb::module_::import_("pixmoor._display").attr("png")(self));
           })
      .def("__repr__", [](const Array& self) {
        return fmt::format("<DeviceArray {} {} on {}>", self.axes.text(),
                           dtype_name(self.pixels.shape().type), self.device.info().id);
      });
  bind_exports(array);
  bind_slicing(array);
}

}  // namespace

void bind_arrays(nb::module_& module) {
  bind_array(module);
  def_operator(
      module, "empty",
      [](Stream& stream, const GivenShape& sizes, ElementType type, std::size_t pitch, bool mapped) {
        const Axes axes = axes_from(sizes);
        const Shape shape = folded(axes, type);
        return Array(
            mapped ? DeviceArray::mapped(stream.device(), shape, pitch) : DeviceArray(stream, shape, pitch),
            stream.device(), axes);
      },
      "shape"_a, "dtype"_a = "uint8", nb::kw_only(), "pitch"_a = 0, "mapped"_a = false,
      "An uninitialised array. A `mapped` one lies in host memory that the device reads and writes.");
  def_operator(
      module, "asarray",
      [](Stream& stream, Elements& array) { return Array(array.on(stream), stream.device(), array.axes()); },
      "array"_a, nb::kw_only(),
      "Any library's array as a DeviceArray: the same memory if the device can use it as it is, else a "
      "copy.");
  def_operator(
      module, "copy",
      [](Stream& stream, Elements& source, ElementsOut& out) {
        out.require_axes(source.axes());
        const DeviceArray& pixels = source.on(stream);
        if (source.is_copy() && !out.is_given()) return Array(pixels, stream.device(), source.axes());
        const DeviceArray target = out.is_given() ? out.on(stream) : DeviceArray(stream, pixels.shape());
        copy(stream, pixels, target);
        return Array(target, stream.device(), source.axes());
      },
      "source"_a, "out"_a = nb::none(), nb::kw_only(),
      "Copies, uploads or downloads any library's array into `out`, or into a new DeviceArray.");
  module.def("view", view_of, "array"_a, nb::kw_only(), "device"_a = nb::none(),
             "A DeviceArray over host memory. On a GPU that pins it, which takes longer than an upload, so "
             "keep it.");
  module.def(
      "allocate_shared",
      [](const DeviceChoice& vulkan_choice, const DeviceChoice& cuda_choice, const GivenShape& sizes,
         ElementType type) {
        const Device vulkan = device_from_python(vulkan_choice);
        const Device cuda = device_from_python(cuda_choice);
        const Axes axes = axes_from(sizes);
        const SharedArray shared =
            without_gil([&] { return allocate_shared(vulkan, cuda, folded(axes, type)); });
        return std::pair(Array(shared.vulkan, vulkan, axes), Array(shared.cuda, cuda, axes));
      },
      "vulkan"_a, "cuda"_a, "shape"_a, "dtype"_a = "uint8",
      "One allocation as a Vulkan and a CUDA device of the same card see it.");
}

}  // namespace pixmoor::python
