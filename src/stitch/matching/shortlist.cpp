#include "stitch/matching/shortlist.h"

namespace pixmoor {

std::vector<FeaturePair> all_pairs(int count) {
  std::vector<FeaturePair> pairs;
  for (int b = 0; b < count; ++b) {
    for (int a = 0; a < b; ++a) pairs.push_back({a, b});
  }
  return pairs;
}

std::vector<FeaturePair> Shortlist::next_pairs(std::span<const TwoViewGeometry> geometries, int per_photo) {
  // Chance gives any two photos a match or two.
  constexpr int min_score = 3;
  const std::vector<std::vector<int>> neighbours = verified_neighbours(count_, geometries);
  std::vector<FeaturePair> pairs;
  for (int photo = 0; photo < count_; ++photo) {
    std::vector<bool> is_near(count_);
    is_near[photo] = true;
    for (const int neighbour : neighbours[photo]) {
      for (const int beyond : neighbours[neighbour]) is_near[beyond] = true;
    }
    std::vector<FeaturePair> candidates;
    for (int other = 0; other < count_; ++other) {
      if (!is_near[other] && (geometries.empty() || scores_[index_of(photo, other)] >= min_score))
        candidates.push_back({photo, other});
    }
    take_best(std::move(candidates), per_photo, pairs);
  }
  return pairs;
}

std::vector<FeaturePair> Shortlist::pairs_between(
    std::span<const std::vector<int>> groups, const std::function<int(const std::vector<int>&)>& how_many) {
  std::vector<FeaturePair> pairs;
  for (const std::vector<int>& group : groups.subspan(1)) {
    std::vector<FeaturePair> candidates;
    for (int other = 0; other < count_; ++other) {
      if (std::ranges::binary_search(group, other)) continue;
      for (const int photo : group) candidates.push_back({photo, other});
    }
    take_best(std::move(candidates), how_many(group), pairs);
  }
  return pairs;
}

std::vector<FeaturePair> Shortlist::untried(std::span<const FeaturePair> pairs) {
  std::vector<FeaturePair> fresh;
  for (const FeaturePair pair : pairs) take_best({pair}, 1, fresh);
  return fresh;
}

void Shortlist::take_best(std::vector<FeaturePair> candidates, int count, std::vector<FeaturePair>& chosen) {
  const auto index = [](FeaturePair pair) { return index_of(pair.query, pair.train); };
  std::erase_if(candidates, [&](FeaturePair pair) { return tried_[index(pair)]; });
  const auto end = candidates.begin() + std::min<std::ptrdiff_t>(count, std::ssize(candidates));
  std::ranges::partial_sort(candidates, end, {},
                            [&](FeaturePair pair) { return std::pair(-scores_[index(pair)], index(pair)); });
  for (auto pair = candidates.begin(); pair != end; ++pair) {
    tried_[index(*pair)] = true;
    chosen.push_back(*pair);
  }
}

}  // namespace pixmoor
