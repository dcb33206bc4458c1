// The memory behind arrays and buffers.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "pixmoor/device.h"
#include "runtime/memory/buffer.h"
#include "runtime/memory/memory_resource.h"

namespace pixmoor::runtime {

/// A block's accessors, with the lock that guards them held.
struct LockedAccessors {
  std::unique_lock<std::mutex> lock;
  Accessors& accessors;
};

/// A reference-counted range of memory that arrays and buffers point into, with the streams that access it.
class Block : public backend::Resource {
 public:
  explicit Block(Device owner) : device(std::move(owner)) {}

  virtual LockedAccessors locked() { return {std::unique_lock(mutex_), accessors_}; }

  Device device;
  backend::Range range;  ///< Its memory is null in a placeholder for the argument of a graph.
  bool read_only = false;
  const char* why_read_only = "was imported as read-only";  ///< It ends the error's sentence.

 protected:
  Accessors accessors_;

 private:
  std::mutex mutex_;
};

/// Device memory, which returns to the pool with its last reference.
class PoolBlock final : public Block {
 public:
  PoolBlock(const Device& owner, std::size_t bytes, const Requester& requester);
  ~PoolBlock() override;
};

/// Allocates pinned host memory that the device can access. It returns to its pool only once it is idle.
DeviceBytes allocate_mapped(const Device& device, std::size_t bytes, std::source_location where);

/// A block over the caller's memory. `keep_alive`, which may be null, is held until the work on it has ended.
class ViewBlock final : public Block {
 public:
  ViewBlock(const Device& owner, backend::View view, std::size_t bytes,
            std::shared_ptr<const void> keep_alive);
  ~ViewBlock() override;

 private:
  std::shared_ptr<backend::Memory> memory_;
  std::shared_ptr<const void> keep_alive_;
  bool pins_host_;
};

/// Makes a new view of host memory. Unless it is read-only, later views of the same bytes share its block.
DeviceBytes view_host(const Device& device, const Image& image, bool read_only);

/// Finds the block that a host address lies in, so that views of the same pixels share their ordering.
class HostBlocks {
 public:
  void add(const std::shared_ptr<Block>& block);
  /// The result is empty unless one block holds all the bytes.
  DeviceBytes find(const std::byte* host, std::size_t bytes);

 private:
  std::mutex mutex_;
  std::map<const std::byte*, std::weak_ptr<Block>> blocks_;
  std::size_t size_at_last_sweep_ = 0;
};

/// Resolves the bytes to a range of driver memory. Throws InputError for the placeholder of a graph's
/// argument.
backend::Range locate(const DeviceBytes& bytes);

/// Makes `accessor` wait for conflicting accesses to the bytes, records its own, and returns their range.
backend::Range order_access(const DeviceBytes& bytes, const std::shared_ptr<Accessor>& accessor, bool writes);

/// Throws InputError unless a stream of `device` may use the bytes in that way.
void require_usable(const DeviceBytes& bytes, const Device& device, bool writes);

}  // namespace pixmoor::runtime
