// Copies arrays between devices, and converts them to NumPy arrays.
#include <nanobind/ndarray.h>

#include "base/integer_math.h"
#include "call.h"
#include "runtime/memory/block.h"
#include "runtime/state.h"

namespace pixmoor::python {

bool Array::is_read_only() const {
  const DeviceBytes bytes = bytes_of(pixels);
  return bytes.block && bytes.block->read_only;
}

DeviceArray Array::span() const {
  const DeviceBytes bytes = bytes_of(pixels);
  const ElementType type = pixels.shape().type;
  const int count = checked_count(static_cast<std::int64_t>(bytes.size / element_bytes(type)), "the array");
  return runtime::Access::array(bytes, {count, 1, 1, type}, bytes.size);
}

Array gathered(Stream& stream, const Array& array) {
  if (!array.view_steps) return array;
  const ElementType type = array.pixels.shape().type;
  const Sizes& sizes = array.axes.sizes;
  const DeviceArray target(stream, AxisMapping(array.axes, Form::elements, type, "the array").shape);
  copy_strided(stream, array.pixels, target,
               {sizes, *array.view_steps, packed_steps(sizes, element_bytes(type)), type});
  return {target, array.device, array.axes};
}

Array copied_to(const Array& array, const Device& device) {
  const auto fetch = [&](Stream& stream) { return to_host(stream, gathered(stream, array).pixels); };
  const Image fetched = device != array.device ? Call().add(array).run(fetch) : Image();
  return Call().prefer(device).run([&](Stream& stream) {
    if (device != array.device) return Array(upload(stream, fetched), device, array.axes);
    return array.view_steps ? gathered(stream, array) : Array(copy(stream, array.pixels), device, array.axes);
  });
}

nb::tuple to_tuple(const Axes& axes) {
  return nb::tuple(nb::cast(std::vector(axes.sizes.begin(), axes.sizes.begin() + axes.count)));
}

nb::object to_numpy(const Image& image, const Axes& axes, const std::optional<Steps>& view_steps) {
  const ElementType type = image.shape().type;
  if (image.shape().empty())
    return nb::module_::import_("numpy").attr("empty")(to_tuple(axes), dtype_name(type));
  std::array<std::size_t, 4> sizes{};
  std::ranges::copy(axes.sizes, sizes.begin());
  Steps strides = view_steps.value_or(steps_of(axes, image.shape(), image.pitch()));
  std::uint8_t* first = image.row(0) + reach_of(axes.sizes, strides, element_bytes(type)).before;
  for (std::int64_t& stride : strides) stride /= static_cast<std::int64_t>(element_bytes(type));
  const nb::capsule owner(new Image(image), [](void* held) noexcept { delete static_cast<Image*>(held); });
  const dlpack::Type code = dlpack::types.at(static_cast<std::size_t>(type));
  return nb::ndarray<nb::numpy>(first, axes.count, sizes.data(), owner, strides.data(),
                                {static_cast<std::uint8_t>(code.number), code.bits, code.lanes})
      .cast();
}

nb::object image_to_numpy(const Image& image) {
  return image.shape() == Shape() ? nb::none() : to_numpy(image, Axes::of_image(image.shape()));
}

Image image_from_python(nb::handle source) {
  In array(source);
  if (!array.is_given()) return {};
  Call call;
  call.add(array);
  if (array.is_on_host()) return without_gil([&] { return array.on_host(true); });
  return call.run([&](Stream& stream) { return to_host(stream, array.on(stream)); });
}

}  // namespace pixmoor::python
