// The C API's functions for devices, streams and arrays.
#include "base/process_exit.h"
#include "boundary.h"
#include "pixmoor/dlpack.h"
#include "pixmoor/image_file.h"
#include "pixmoor/interop.h"
#include "runtime/memory/block.h"

using namespace pixmoor;
using namespace pixmoor::c;

namespace {

Shape shape_of(const pixmoor_pixels* given) {
  const pixmoor_pixels& pixels = required(given, "pixels");
  return {pixels.width, pixels.height, pixels.channels, choice(pixels.type, ElementType::f16, "pixels.type")};
}

std::size_t pitch_of(const pixmoor_pixels& pixels) {
  if (pixels.pitch < 0)
    fail<InputError>("pixels.pitch is negative, which only an upload or a download takes");
  return pixels.pitch;
}

/// Wraps the caller's pixels with the rows in memory order, so a negative pitch gives an upside-down image.
Image stored_rows(const pixmoor_pixels* pixels) {
  const Shape shape = shape_of(pixels);
  const std::size_t pitch =
      checked_pitch(shape, pixels->pitch < 0 ? 0 - static_cast<std::size_t>(pixels->pitch) : pixels->pitch);
  if (shape.empty()) return Image(shape);
  auto* top = &required(static_cast<std::byte*>(pixels->data), "pixels.data");
  return Image::wrap(pixels->pitch < 0 ? top - (shape.height - 1) * pitch : top, shape, pitch);
}

void copy_upside_down(const Image& source, const Image& target) {
  for (int y = 0; y < source.height(); ++y)
    std::copy_n(source.row(y), source.shape().row_bytes(), target.row(source.height() - 1 - y));
}

/// An array over the caller's memory. Its destructor waits for pending work, because the caller may free the
/// memory as soon as the handle is released.
struct View : DeviceArray, backend::Resource {
  explicit View(const DeviceArray& array) : DeviceArray(array) {}
  ~View() override {
    runtime::unless_exiting([&] {
      if (const auto block = bytes_of(*this).block) block->locked().accessors.finish();
    });
  }
};

template <class Make>
pixmoor_status make_view(pixmoor_device device, const pixmoor_pixels* pixels, pixmoor_array* array,
                         const Make& make) {
  return guarded([&] {
    required(array, "array") = nullptr;
    const Shape shape = shape_of(pixels);
    const std::shared_ptr<DeviceArray> made =
        std::make_shared<View>(make(*find(device, "device"), shape, pitch_of(*pixels)));
    *array = static_cast<pixmoor_array>(add_handle(made, typeid(pixmoor_array)));
  });
}

}  // namespace

Image c::image_over(const pixmoor_pixels& pixels) {
  pitch_of(pixels);
  return stored_rows(&pixels);
}

pixmoor_status pixmoor_device_open(const char* name, pixmoor_device* device) {
  return make_handle(device, [&] { return Device::open(name != nullptr ? name : ""); });
}

pixmoor_status pixmoor_device_describe(pixmoor_device device, pixmoor_device_info* info) {
  return guarded([&] {
    const auto found = find(device, "device");
    const DeviceInfo& known = found->info();
    const Counters counters = found->counters();
    fill_info(info, {0, known.is_gpu, known.id.c_str(), known.name.c_str(), counters.to_device_bytes,
                     counters.to_host_bytes, counters.host_waits});
  });
}

pixmoor_status pixmoor_stream_create(pixmoor_device device, pixmoor_stream* stream) {
  return make_handle(stream, [&] { return Stream(*find(device, "device")); });
}

pixmoor_status pixmoor_stream_from_cuda(pixmoor_device device, CUstream_st* yours, pixmoor_stream* stream) {
  return make_handle(stream, [&] { return Stream(*find(device, "device"), yours); });
}

pixmoor_status pixmoor_stream_synchronize(pixmoor_stream stream) {
  return guarded_on(stream, [](Stream& on) { on.synchronize(); });
}

pixmoor_status pixmoor_array_create(pixmoor_stream stream, const pixmoor_pixels* form, pixmoor_array* array) {
  return make_handle(stream, array, [&](Stream& on) {
    const Shape shape = shape_of(form);
    return DeviceArray(on, shape, pitch_of(*form));
  });
}

pixmoor_status pixmoor_array_upload(pixmoor_stream stream, const pixmoor_pixels* pixels,
                                    pixmoor_array* array) {
  return make_handle(stream, array, [&](Stream& on) {
    const Image stored = stored_rows(pixels);
    if (pixels->pitch >= 0) return upload(on, stored);
    const Image upright(stored.shape());
    copy_upside_down(stored, upright);
    return upload(on, upright);
  });
}

pixmoor_status pixmoor_array_view_host(pixmoor_device device, const pixmoor_pixels* pixels,
                                       pixmoor_array* array) {
  return make_view(device, pixels, array, [&](const Device& on, const Shape&, std::size_t) {
    return view(on, stored_rows(pixels));
  });
}

pixmoor_status pixmoor_array_view_cuda(pixmoor_device device, const pixmoor_pixels* pixels,
                                       pixmoor_array* array) {
  return make_view(device, pixels, array, [&](const Device& on, const Shape& shape, std::size_t pitch) {
    return view(on, CudaPointer{pixels->data}, shape, pitch);
  });
}

pixmoor_status pixmoor_array_describe(pixmoor_array array, pixmoor_pixels* pixels) {
  return guarded([&] {
    const auto found = find(array, "array");
    const auto [width, height, channels, type] = found->shape();
    const Api api = found->shape().empty() ? Api::vulkan : found->device().info().api;
    required(pixels, "pixels") = {api == Api::cuda || api == Api::cpu ? found->device_pointer() : nullptr,
                                  width,
                                  height,
                                  channels,
                                  static_cast<int>(type),
                                  static_cast<std::int64_t>(found->pitch())};
  });
}

pixmoor_status pixmoor_array_region(pixmoor_array array, int32_t x, int32_t y, int32_t width, int32_t height,
                                    pixmoor_array* region) {
  return make_handle(region, [&] { return find(array, "array")->region(x, y, width, height); });
}

pixmoor_status pixmoor_array_hand_to(pixmoor_array array, pixmoor_stream stream) {
  return guarded_on(stream, [&](Stream& on) { find(array, "array")->hand_to(on); });
}

pixmoor_status pixmoor_array_download(pixmoor_stream stream, pixmoor_array array,
                                      const pixmoor_pixels* pixels) {
  return guarded_on(stream, [&](Stream& on) {
    const auto source = find(array, "array");
    const Image stored = stored_rows(pixels);
    require_shape(stored.shape(), source->shape(), "the download's target");
    if (pixels->pitch < 0) {
      copy_upside_down(to_host(on, *source), stored);
    } else {
      download(on, *source, stored);
      on.synchronize();
    }
  });
}

pixmoor_status pixmoor_array_to_dlpack(pixmoor_array array, pixmoor_stream consumer,
                                       DLManagedTensorVersioned** tensor) {
  return guarded([&] {
    required(tensor, "tensor") = nullptr;
    with_stream(consumer, [&](Stream& on) { *tensor = to_dlpack(*find(array, "array"), on); });
  });
}

pixmoor_status pixmoor_array_from_dlpack(pixmoor_device device, DLManagedTensorVersioned* tensor,
                                         pixmoor_array* array) {
  return make_handle(array, [&] { return from_dlpack(*find(device, "device"), tensor); });
}

pixmoor_status pixmoor_read_image(pixmoor_stream stream, const char* path, pixmoor_array* array) {
  return make_handle(stream, array,
                     [&](Stream& on) { return upload(on, read_photo(text(path, "path")).image); });
}

pixmoor_status pixmoor_write_image(pixmoor_stream stream, pixmoor_array array, const char* path,
                                   int32_t jpeg_quality) {
  return guarded_on(stream, [&](Stream& on) {
    write_image(text(path, "path"), to_host(on, *find(array, "array")), jpeg_quality);
  });
}
