// A dense sweep has overlaps by the square of its length. So, as with the keyframes of visual SLAM (Klein and
// Murray, "Parallel Tracking and Mapping for Small AR Workspaces", ISMAR 2007), a crowded view is paired only
// with key views, which keep a distance from each other.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace pixmoor {

/// A view that overlaps more others than this is crowded.
inline constexpr int max_uncrowded_overlaps = 48;
/// A crowded view within this share of its size from a key view is not one itself.
inline constexpr double key_view_spacing = 1.0 / 6;

/// The pairs (a, b) with a < b that overlap and have a key view, ordered by b and then by a. `order` lists
/// all the views, and the earlier ones become key views. Both tests take two views, and must be very cheap.
template <class Overlap, class AreClose>
std::vector<std::pair<int, int>> pairs_with_key_views(std::span<const int> order, const Overlap& overlap,
                                                      const AreClose& are_close) {
  const int count = static_cast<int>(order.size());
  const auto is_crowded = [&](int view) {
    int overlaps = 0;
    for (int other = 0; other < count && overlaps <= max_uncrowded_overlaps; ++other)
      overlaps += other != view && overlap(view, other) ? 1 : 0;
    return overlaps > max_uncrowded_overlaps;
  };
  std::vector<int> keys;
  std::vector<bool> is_key(count);
  for (const int view : order) {
    is_key[view] =
        std::ranges::none_of(keys, [&](int key) { return are_close(view, key); }) || !is_crowded(view);
    if (is_key[view]) keys.push_back(view);
  }
  std::vector<std::pair<int, int>> pairs;
  for (const int key : keys) {
    for (int other = 0; other < count; ++other) {
      if ((other < key || !is_key[other]) && overlap(key, other)) pairs.emplace_back(std::minmax(key, other));
    }
  }
  std::ranges::sort(pairs, {}, [](std::pair<int, int> pair) { return std::pair(pair.second, pair.first); });
  return pairs;
}

}  // namespace pixmoor
