#include "pixmoor/device_array.h"

#include "runtime/buffer.h"
#include "runtime/fail.h"
#include "runtime/integer_math.h"
#include "runtime/shape.h"
#include "runtime/state.h"

namespace pixmoor {

using runtime::Access;

runtime::Block::Block(const StreamState& stream, std::size_t bytes, std::source_location where)
    : device(stream.device),
      allocation(stream.device_state.memory->allocate(bytes, {stream.timeline, where})) {}

runtime::Block::~Block() { Access::state(device).memory->release(std::move(allocation)); }

DeviceBytes allocate_bytes(Stream& stream, std::size_t size, std::source_location where) {
  if (size == 0) return {};
  return {std::make_shared<runtime::Block>(Access::state(stream), size, where), 0, size};
}

DeviceArray::DeviceArray(Stream& stream, const Shape& shape, std::size_t pitch, std::source_location where)
    : shape_(shape), pitch_(checked_pitch(shape, pitch)) {
  if (!shape.empty()) block_ = allocate_bytes(stream, pitch_ * shape.height, where).block;
}

const Device& DeviceArray::device() const {
  if (!block_) fail<InputError>("an array with no pixels belongs to no device");
  return block_->device;
}

DeviceArray DeviceArray::region(int x, int y, int width, int height) const {
  if (x < 0 || y < 0 || width < 0 || height < 0 || width > shape_.width - x || height > shape_.height - y) {
    fail<InputError>("a region of {}x{} at ({}, {}) leaves an array of {}", width, height, x, y,
                     describe(shape_));
  }
  DeviceArray view = *this;
  view.offset_ += y * pitch_ + x * shape_.pixel_bytes();
  view.shape_.width = width;
  view.shape_.height = height;
  return view;
}

DeviceBytes bytes_of(const DeviceArray& array) { return Access::bytes(array); }

void require_indexable(const DeviceArray& array) {
  checked_count(static_cast<std::int64_t>(array.pitch() * array.height() / element_bytes(array.shape().type)),
                "the image");
}

int element_pitch(const DeviceArray& array) {
  require_indexable(array);
  return static_cast<int>(array.pitch() / element_bytes(array.shape().type));
}

std::byte* cpu_address(Stream& stream, const DeviceBytes& bytes) {
  const backend::Range range = Access::state(stream).use(bytes, false);
  return range.memory != nullptr ? range.memory->host + range.offset : nullptr;
}

Image on_cpu(Stream& stream, const DeviceArray& array) {
  return Image::wrap(cpu_address(stream, bytes_of(array)), array.shape(), array.pitch());
}

}  // namespace pixmoor
