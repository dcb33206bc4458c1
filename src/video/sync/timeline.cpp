#include "video/sync/timeline.h"

#include <algorithm>
#include <numeric>

namespace pixmoor {
namespace {

Lag chained(Lag outer, Lag inner) {
  return {outer.offset + (1 + outer.drift) * inner.offset, (1 + outer.drift) * (1 + inner.drift) - 1};
}

Lag inverse(Lag lag) { return {-lag.offset / (1 + lag.drift), 1 / (1 + lag.drift) - 1}; }

}  // namespace

Timeline::Timeline(int count) : groups_(count), places_(count) {
  std::iota(groups_.begin(), groups_.end(), 0);
}

void Timeline::join(int first, int second, Lag lag, const std::string& method) {
  const Lag move = chained(chained(places_[first], lag), inverse(places_[second]));
  const int moved = groups_[second];
  for (std::size_t i = 0; i < groups_.size(); ++i) {
    if (groups_[i] != moved) continue;
    groups_[i] = groups_[first];
    places_[i] = chained(move, places_[i]);
  }
  if (std::ranges::count(methods_, method) == 0) methods_.push_back(method);
}

int Timeline::first_stray() const {
  const auto stray = std::ranges::find_if(groups_, [&](int group) { return group != groups_[0]; });
  return stray == groups_.end() ? -1 : static_cast<int>(stray - groups_.begin());
}

Lag Timeline::lag(int first, int second) const {
  return first == second ? Lag() : chained(inverse(places_[first]), places_[second]);
}

}  // namespace pixmoor
