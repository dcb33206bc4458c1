#include "backends/dependencies.h"

#include <algorithm>

namespace pixmoor::backend {

std::vector<std::size_t> Dependencies::add(std::span<const Use> uses) {
  Command added{{}, std::vector<bool>(commands_.size())};
  for (const auto& [range, writes] : uses) {
    if (range.bytes == 0) continue;
    const std::uint64_t begin = range.memory->address + range.offset;
    added.touches.push_back({begin, begin + range.bytes, writes});
  }
  const auto conflicts = [&](const Touch& earlier) {
    return std::ranges::any_of(added.touches, [&](const Touch& touch) {
      return (touch.writes || earlier.writes) && touch.begin < earlier.end && earlier.begin < touch.end;
    });
  };
  std::vector<std::size_t> direct;
  for (std::size_t i = commands_.size(); i-- > 0;) {
    if (added.follows[i] || std::ranges::none_of(commands_[i].touches, conflicts)) continue;
    direct.push_back(i);
    added.follows[i] = true;
    for (std::size_t j = 0; j < i; ++j) added.follows[j] = added.follows[j] || commands_[i].follows[j];
  }
  commands_.push_back(std::move(added));
  return direct;
}

}  // namespace pixmoor::backend
