#include "runtime/launch.h"

#include <algorithm>
#include <array>

#include "runtime/fail.h"
#include "runtime/state.h"

namespace pixmoor {

void launch_variant(Stream& stream, Grid grid, std::span<const KernelVariant> variants, int key,
                    std::initializer_list<const BufferArgument*> buffers,
                    std::initializer_list<TextureArgument> textures, std::span<const std::byte> values) {
  const auto variant = std::ranges::find(variants, key, &KernelVariant::key);
  if (variant == variants.end()) fail<InputError>("kernel {} has no variant {}", variants[0].code.name, key);
  const backend::KernelCode& code = variant->code;
  if (std::min({grid.x, grid.y, grid.z}) <= 0) return;
  if (std::max({grid.x, grid.y, grid.z}) > backend::max_groups) {
    fail<ResourceError>("the job is too large for kernel {}: {} x {} x {} workgroups", code.name, grid.x,
                        grid.y, grid.z);
  }

  const runtime::StreamState& state = runtime::Access::state(stream);
  std::array<backend::Use, backend::max_argument_bytes / sizeof(std::uint64_t)> uses;
  std::ranges::transform(buffers, uses.begin(), [&](const BufferArgument* buffer) {
    return backend::Use{state.use(buffer->bytes, buffer->writes), buffer->writes};
  });
  std::array<const backend::Texture*, backend::max_textures> sampled{};
  std::ranges::transform(textures, sampled.begin(), [&](const TextureArgument& texture) {
    if (texture.image.dimensions() != texture.dimensions) {
      fail<InputError>("kernel {} samples a {}D image", code.name, texture.dimensions);
    }
    return texture.image.use(stream);
  });
  state.timeline->enqueue([&](backend::Queue& queue) {
    queue.launch({code, grid, {uses.data(), buffers.size()}, {sampled.data(), textures.size()}, values});
  });
}

}  // namespace pixmoor
