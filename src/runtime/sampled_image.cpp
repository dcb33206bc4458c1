#include "runtime/sampled_image.h"

#include "runtime/fail.h"
#include "runtime/shape.h"
#include "runtime/state.h"

namespace pixmoor {

SampledImage::SampledImage(Stream& stream, const DeviceArray& pixels, int depth)
    : dimensions_(depth > 0 ? 3 : 2) {
  Shape slice = pixels.shape();
  if (slice.empty() || (slice.channels != 1 && slice.channels != 4) || slice.type == ElementType::i32) {
    fail<InputError>("cannot sample {}: expected pixels of 1 or 4 channels of u8, u16 or f32",
                     describe(slice));
  }
  if (pixels.pitch() % slice.pixel_bytes() != 0) {
    fail<InputError>("cannot sample an array whose pitch of {} bytes is not whole pixels", pixels.pitch());
  }
  if (depth < 0 || (depth > 0 && slice.height % depth != 0)) {
    fail<InputError>("cannot divide {} rows into {} slices", slice.height, depth);
  }
  if (depth > 0) slice.height /= depth;

  runtime::StreamState& state = runtime::Access::state(stream);
  texture_ = state.device_state.context->create_texture({slice, depth});
  state.textures_in_use.insert(texture_);

  const backend::Range texels = state.use(bytes_of(pixels), false);
  state.timeline->enqueue([&](backend::Queue& queue) {
    queue.fill_texture({texels.memory, texels.offset, pixels.pitch()}, *texture_);
  });
  filled_ = stream.record();
}

const backend::Texture* SampledImage::use(Stream& stream) const {
  auto& in_use = runtime::Access::state(stream).textures_in_use;
  if (!in_use.contains(texture_)) {
    stream.wait(filled_);
    in_use.insert(texture_);
  }
  return texture_.get();
}

}  // namespace pixmoor
