#pragma once

#include <vulkan/vulkan_core.h>

#include <span>
#include <vector>

namespace pixmoor::backend::vulkan {

struct BufferAccess {
  VkBuffer buffer;
  VkDeviceSize begin;
  VkDeviceSize end;
  bool writes;

  bool operator==(const BufferAccess&) const = default;
};

/// Decides where a command buffer needs barriers, and on what, from the ranges that its commands touch.
/// Commands that touch different memory, or only read the same, run with none between them.
class BarrierPlanner {
 public:
  /// True if a barrier must come before a command with these accesses.
  bool conflicts(std::span<const BufferAccess> accesses) const;
  void add(std::span<const BufferAccess> accesses);
  bool is_empty() const { return since_barrier_.empty(); }

  /// Call to place a barrier. Returns what it must cover: the ranges written since the last, joined where
  /// they touch. That includes ranges that the next command does not need, since a barrier stalls every
  /// earlier command anyway, and they would otherwise cost another.
  std::vector<BufferAccess> take_writes();

 private:
  std::vector<BufferAccess> since_barrier_;
};

}  // namespace pixmoor::backend::vulkan
