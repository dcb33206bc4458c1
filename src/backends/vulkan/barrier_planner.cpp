#include "backends/vulkan/barrier_planner.h"

#include <algorithm>

namespace pixmoor::backend::vulkan {
namespace {

// Beyond this, a spare barrier costs less than searching the list.
constexpr std::size_t max_remembered = 256;

bool conflict(const Use& a, const Use& b) {
  const std::size_t begin = std::max(a.range.offset, b.range.offset);
  const std::size_t end = std::min(a.range.offset + a.range.bytes, b.range.offset + b.range.bytes);
  return (a.writes || b.writes) && a.range.memory == b.range.memory && begin < end;
}

}  // namespace

bool BarrierPlanner::add_command(std::span<const Use> uses) {
  const auto is_hazard = [&](const Use& use) {
    return std::ranges::any_of(since_barrier_, [&](const Use& earlier) { return conflict(earlier, use); });
  };
  const bool barrier = since_barrier_.size() > max_remembered || std::ranges::any_of(uses, is_hazard);
  if (barrier) since_barrier_.clear();
  since_barrier_.insert(since_barrier_.end(), uses.begin(), uses.end());
  return barrier;
}

}  // namespace pixmoor::backend::vulkan
