// Chooses which image pairs of a large set to match in full, by the scores of preemptive matching (Wu,
// "Towards Linear-Time Incremental Structure from Motion", 3DV 2013). The scores here come from each photo's
// strongest features, not its largest, and they rank the pairs instead of only filtering them.
#pragma once

#include <functional>

#include "estimators/match_graph.h"
#include "pixmoor/features.h"

namespace pixmoor {

class Shortlist {
 public:
  /// `scores` has an entry for each pair, as all_pairs lists them. Higher is likelier to overlap.
  Shortlist(int photo_count, std::vector<int> scores)
      : count_(photo_count), scores_(std::move(scores)), tried_(scores_.size()) {}

  /// Each photo's best-scoring partners among those not tried yet. Photos that share a neighbour in the match
  /// graph are skipped, so that later rounds join components and close loops.
  std::vector<FeaturePair> next_pairs(std::span<const TwoViewGeometry> geometries, int per_photo);

  /// For each group but the first, its `how_many(group)` best-scoring untried pairs with photos of other
  /// groups.
  std::vector<FeaturePair> pairs_between(std::span<const std::vector<int>> groups,
                                         const std::function<int(const std::vector<int>&)>& how_many);
  /// Those of the pairs that are not tried yet. They count as tried from now on.
  std::vector<FeaturePair> untried(std::span<const FeaturePair> pairs);
  void reset_tried() { tried_.assign(tried_.size(), false); }

  /// Where all_pairs lists a pair.
  static std::size_t index_of(int a, int b) {
    return static_cast<std::size_t>(std::max(a, b)) * (std::max(a, b) - 1) / 2 + std::min(a, b);
  }

 private:
  void take_best(std::vector<FeaturePair> candidates, int count, std::vector<FeaturePair>& chosen);

  int count_;
  std::vector<int> scores_;
  std::vector<bool> tried_;
};

/// Every pair of `count` photos, in the order (0, 1), (0, 2), (1, 2), (0, 3) and so on.
std::vector<FeaturePair> all_pairs(int count);

}  // namespace pixmoor
