#include "runtime/memory/block.h"

#include "base/process_exit.h"
#include "runtime/state.h"

namespace pixmoor::runtime {
namespace {

Allocation allocate_from(DeviceState& state, MemoryResource& memory, std::size_t bytes,
                         const Requester& requester) {
  state.deferred_release.collect();
  ++state.allocations;
  try {
    return memory.allocate(bytes, requester);
  } catch (const ResourceError&) {
    if (!state.deferred_release.finish()) throw;
    return memory.allocate(bytes, requester);
  }
}

class MappedBlock final : public Block {
 public:
  MappedBlock(const Device& owner, std::size_t bytes, std::source_location where) : Block(owner) {
    DeviceState& state = Access::state(device);
    range = allocate_from(state, *state.mapped.resource, bytes, {nullptr, where}).range;
  }

  // The host may write to a new block at once, so a block returns to the pool only when no stream is using
  // it.
  ~MappedBlock() override {
    DeviceState& state = Access::state(device);
    Markers markers;
    unless_exiting([&] { markers = accessors_.take_all(); });
    state.deferred_release.add(std::move(markers),
                               [&state, freed = range] { state.mapped.resource->release({freed, {}}); });
  }
};

}  // namespace

PoolBlock::PoolBlock(const Device& owner, std::size_t bytes, const Requester& requester) : Block(owner) {
  DeviceState& state = Access::state(device);
  Allocation allocation = allocate_from(state, *state.memory.resource, bytes, requester);
  range = allocation.range;
  accessors_ = std::move(allocation.accessors);
}

PoolBlock::~PoolBlock() {
  DeviceState& state = Access::state(device);
  Markers external;
  unless_exiting([&] { external = accessors_.take_external(); });
  Allocation allocation{range, std::move(accessors_)};
  if (external.empty()) {
    state.memory.resource->release(std::move(allocation));
  } else {
    state.deferred_release.add(std::move(external),
                               [&state, allocation] { state.memory.resource->release(allocation); });
  }
}

DeviceBytes allocate_mapped(const Device& device, std::size_t bytes, std::source_location where) {
  if (bytes == 0) return {};
  const auto block = std::make_shared<MappedBlock>(device, bytes, where);
  Access::state(device).host_blocks.add(block);
  return {block, 0, bytes};
}

ViewBlock::ViewBlock(const Device& owner, backend::View view, std::size_t bytes,
                     std::shared_ptr<const void> keep_alive)
    : Block(owner),
      memory_(std::move(view.memory)),
      keep_alive_(std::move(keep_alive)),
      pins_host_(view.pins_host) {
  range = {memory_.get(), view.offset, bytes};
  Access::state(device).deferred_release.collect();
}

ViewBlock::~ViewBlock() {
  if (!keep_alive_ && !pins_host_) return;
  DeviceState& state = Access::state(device);
  Markers markers;
  unless_exiting([&] { markers = accessors_.take_all(); });
  // If nothing keeps the memory alive, the caller may free it next, so wait here and unpin it now.
  if (!keep_alive_) {
    wait_for_all(markers, state.host_waits);
    return;
  }
  state.deferred_release.add(std::move(markers),
                             [memory = std::move(memory_), keep_alive = std::move(keep_alive_)]() mutable {
                               memory.reset();
                               keep_alive.reset();
                             });
}

DeviceBytes view_host(const Device& device, const Image& image, bool read_only) {
  DeviceState& state = Access::state(device);
  auto* host = image.row<std::byte>(0);
  const std::size_t bytes = span_bytes(image.shape(), image.pitch());
  backend::View view;
  if (backend::Interop* interop = state.context->interop()) {
    view = interop->view_host(host, bytes);
  } else {
    view.memory = std::make_unique<backend::Memory>();
    view.memory->host = host;
  }
  const auto block = std::make_shared<ViewBlock>(
      device, std::move(view), bytes, image.keeps_pixels_alive() ? std::make_shared<Image>(image) : nullptr);
  block->read_only = read_only;
  if (!read_only) state.host_blocks.add(block);
  return {block, 0, bytes};
}

void HostBlocks::add(const std::shared_ptr<Block>& block) {
  const std::byte* begin = block->range.memory->host + block->range.offset;
  const std::scoped_lock lock(mutex_);
  if (blocks_.size() > 2 * size_at_last_sweep_) {
    std::erase_if(blocks_, [](const auto& entry) { return entry.second.expired(); });
    size_at_last_sweep_ = blocks_.size();
  }
  // Any entry that starts inside the new block has expired, or is covered by the new block.
  blocks_.erase(blocks_.lower_bound(begin), blocks_.lower_bound(begin + block->range.bytes));
  blocks_.emplace(begin, block);
}

DeviceBytes HostBlocks::find(const std::byte* host, std::size_t bytes) {
  // This may become the last reference, so it is declared first, to be destroyed after the lock is released.
  std::shared_ptr<Block> block;
  const std::scoped_lock lock(mutex_);
  const auto after = blocks_.upper_bound(host);
  if (after == blocks_.begin()) return {};
  const auto& [begin, candidate] = *std::prev(after);
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(host) - reinterpret_cast<std::uintptr_t>(begin);
  block = candidate.lock();
  if (!block || offset + bytes > block->range.bytes) return {};
  return {block, offset, bytes};
}

backend::Range locate(const DeviceBytes& bytes) {
  if (!bytes.block) return {};
  const backend::Range& whole = bytes.block->range;
  if (whole.memory == nullptr) {
    fail<InputError>(
        "the argument of a Graph's chain has no memory of its own; give it only to operators on the chain's "
        "stream");
  }
  return {whole.memory, whole.offset + bytes.offset, bytes.size};
}

backend::Range order_access(const DeviceBytes& bytes, const std::shared_ptr<Accessor>& accessor,
                            bool writes) {
  const backend::Range range = locate(bytes);
  if (bytes.block) bytes.block->locked().accessors.order_access(accessor, writes);
  return range;
}

void require_usable(const DeviceBytes& bytes, const Device& device, bool writes) {
  if (!bytes.block) return;
  if (bytes.block->device != device) {
    fail<InputError>("an array of one Device ({}) was given to a stream of another ({})",
                     bytes.block->device.info().id, device.info().id);
  }
  if (writes && bytes.block->read_only)
    fail<InputError>("cannot write to an array that {}", bytes.block->why_read_only);
}

}  // namespace pixmoor::runtime
