#include "pixmoor/device.h"

#include <algorithm>

#include "base/environment.h"
#include "base/fail.h"
#include "base/process_exit.h"
#include "pixmoor/interop.h"
#include "runtime/device_chooser.h"
#include "runtime/gpu_context.h"
#include "runtime/memory/available_memory.h"
#include "runtime/memory/guard_registry.h"
#include "runtime/memory/pool.h"
#include "runtime/state.h"

namespace pixmoor {
namespace {

std::size_t pool_chunk_bytes(Api api, backend::MemoryKind kind) {
  if (wants_exact_allocations()) return 0;
  // Chunks of mapped memory are small, because pinning is slow and takes the pages from the whole machine.
  if (kind == backend::MemoryKind::mapped) return std::size_t{16} << 20;
  // Host pages cost nothing until touched, and in one large chunk each stage reuses the last one's pages.
  return std::size_t{api == Api::cpu ? 512U : 128U} << 20;
}

runtime::Heap make_heap(runtime::DeviceState& state, backend::MemoryKind kind) {
  runtime::Heap heap;
  auto pool = std::make_unique<runtime::Pool>(*state.context, kind, pool_chunk_bytes(state.info.api, kind),
                                              state.host_waits);
  heap.pool = pool.get();
  std::unique_ptr<runtime::MemoryResource> resource = std::move(pool);
  if (runtime::guards_are_on()) {
    const bool is_mapped = kind == backend::MemoryKind::mapped;
    auto inspector = is_mapped || state.info.api == Api::cpu ? runtime::make_host_inspector()
                                                             : runtime::make_gpu_inspector(*state.context);
    auto guard = std::make_unique<runtime::GuardedResource>(std::move(resource), std::move(inspector),
                                                            state.info.id + (is_mapped ? " mapped" : ""));
    heap.guard = guard.get();
    resource = std::move(guard);
  }
  heap.resource = std::make_unique<runtime::TrackingResource>(std::move(resource));
  return heap;
}

}  // namespace

Device runtime::make_device(std::unique_ptr<backend::Context> context, DeviceInfo info) {
  runtime::watch_process_exit();
  auto state = std::make_shared<runtime::DeviceState>();
  state->info = std::move(info);
  const auto* gpu = dynamic_cast<const backend::GpuContext*>(context.get());
  state->has_own_memory = gpu != nullptr && gpu->has_own_memory();
  state->piece_seconds = piece_seconds(state->has_own_memory, state->info.memory_bytes);
  state->context = std::move(context);
  state->memory = make_heap(*state, backend::MemoryKind::device);
  state->mapped = make_heap(*state, backend::MemoryKind::mapped);
  return runtime::Access::device(std::move(state));
}

std::vector<DeviceInfo> list_devices() { return runtime::device_chooser()->list(); }

Device Device::open(std::string_view name) {
  const std::string_view origin = name.empty() ? "PIXMOOR_DEVICE" : "device";
  const std::string asked = name.empty() ? environment("PIXMOOR_DEVICE") : std::string(name);
  return runtime::device_chooser()->open(asked.empty() ? "auto" : asked, origin);
}

Device adopt_device(const NativeContext& context) {
  const backend::Driver& driver = backend::drivers()[context.index()];
  backend::AdoptedContext adopted = driver.adopt(context);
  adopted.info.api = driver.api;
  adopted.info.id = fmt::format("{}:adopted", driver.name);
  return runtime::make_device(std::move(adopted.context), std::move(adopted.info));
}

const DeviceInfo& Device::info() const { return state_->info; }

Counters Device::counters() const {
  const auto guarded = [](const runtime::Heap& heap) {
    return heap.guard != nullptr ? heap.guard->blocks_guarded() : 0;
  };
  return {state_->to_device_bytes, state_->to_host_bytes, state_->host_waits + state_->context->host_waits(),
          guarded(state_->memory) + guarded(state_->mapped), state_->allocations};
}

MemoryUsage Device::memory_usage() const {
  state_->deferred_release.collect();
  const runtime::Heap& heap = state_->memory;
  return {heap.resource->used_bytes(), heap.resource->peak_bytes(), heap.pool->reserved_bytes()};
}

std::uint64_t Device::available_memory() const {
  const MemoryUsage usage = memory_usage();
  const std::uint64_t free = runtime::obtainable_bytes(*state_);
  const std::uint64_t limit = state_->memory.resource->limit();
  const std::uint64_t total = std::min(limit > 0 ? limit : info().memory_bytes, free + usage.reserved_bytes);
  return total - std::min(total, usage.used_bytes);
}

void Device::reserve_memory(std::uint64_t bytes) const {
  if (bytes > info().memory_bytes) {
    fail<ResourceError>("cannot reserve {} bytes: {} has {}", bytes, info().id, info().memory_bytes);
  }
  state_->memory.pool->reserve(bytes);
}

void Device::trim_memory() const {
  state_->deferred_release.finish();
  state_->memory.resource->trim();
  state_->mapped.resource->trim();
}

void Device::set_memory_limit(std::uint64_t bytes) const { state_->memory.resource->set_limit(bytes); }

}  // namespace pixmoor
