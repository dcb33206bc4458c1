#include "runtime/memory/download_target.h"

#include <cstddef>
#include <memory>
#include <utility>

#include "runtime/gpu_context.h"
#include "runtime/memory/block.h"
#include "runtime/memory/host_cache.h"
#include "runtime/state.h"

namespace pixmoor::runtime {

DeviceArray allocate_download_target(const Device& device, const Shape& shape) {
  auto* gpu = dynamic_cast<backend::GpuContext*>(Access::state(device).context.get());
  if (gpu == nullptr || !gpu->caches_only_staging() || shape.empty())
    return DeviceArray::mapped(device, shape);
  const std::size_t bytes = shape.row_bytes() * shape.height;
  backend::View view{.memory = gpu->allocate(bytes, backend::MemoryKind::staging), .pins_host = true};
  const auto block = std::make_shared<ViewBlock>(device, std::move(view), bytes, nullptr);
  return Access::array({block, 0, bytes}, shape, shape.row_bytes());
}

void finish_download(const DeviceArray& part) {
  if (!part.shape().empty()) backend::invalidate_host_cache(locate(bytes_of(part)));
}

}  // namespace pixmoor::runtime
