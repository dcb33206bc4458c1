#include "backends/vulkan/barrier_planner.h"

#include <algorithm>
#include <utility>

namespace pixmoor::backend::vulkan {

bool BarrierPlanner::conflicts(std::span<const BufferAccess> accesses) const {
  return std::ranges::any_of(accesses, [&](const BufferAccess& next) {
    return std::ranges::any_of(since_barrier_, [&](const BufferAccess& earlier) {
      return (earlier.writes || next.writes) && earlier.buffer == next.buffer &&
             std::max(earlier.begin, next.begin) < std::min(earlier.end, next.end);
    });
  });
}

void BarrierPlanner::add(std::span<const BufferAccess> accesses) {
  std::ranges::copy_if(accesses, std::back_inserter(since_barrier_),
                       [](const BufferAccess& access) { return access.begin < access.end; });
}

std::vector<BufferAccess> BarrierPlanner::take_writes() {
  std::erase_if(since_barrier_, [](const BufferAccess& access) { return !access.writes; });
  std::ranges::sort(since_barrier_, {},
                    [](const BufferAccess& access) { return std::pair(access.buffer, access.begin); });
  std::vector<BufferAccess> joined;
  for (const BufferAccess& access : since_barrier_) {
    if (!joined.empty() && joined.back().buffer == access.buffer && access.begin <= joined.back().end) {
      joined.back().end = std::max(joined.back().end, access.end);
    } else {
      joined.push_back(access);
    }
  }
  since_barrier_.clear();
  return joined;
}

}  // namespace pixmoor::backend::vulkan
