// Chooses which image pairs of a large set to match in full, by the scores of preemptive matching (Wu,
// "Towards Linear-Time Incremental Structure from Motion", 3DV 2013). The scores here come from each photo's
// strongest features, not its largest, and they rank the pairs instead of only filtering them.
#pragma once

#include <functional>
#include <unordered_set>

#include "estimators/match_graph.h"
#include "pixmoor/features.h"

namespace pixmoor {

class Shortlist {
 public:
  explicit Shortlist(int photo_count) : partners_(photo_count) {}

  /// Makes a pair a candidate, unless it is one already. A higher score is likelier to overlap.
  void add(FeaturePair pair, int score);

  /// Each photo's best-scoring partners among those not tried yet. Photos that share a neighbour in the match
  /// graph are skipped, so that later rounds join components and close loops.
  std::vector<FeaturePair> next_pairs(std::span<const TwoViewGeometry> geometries, int per_photo);

  /// For each group but the first, its `how_many(group)` best-scoring untried pairs with photos of other
  /// groups.
  std::vector<FeaturePair> pairs_between(std::span<const std::vector<int>> groups,
                                         const std::function<int(const std::vector<int>&)>& how_many);
  /// Those of the pairs that are not tried yet. They count as tried from now on.
  std::vector<FeaturePair> untried(std::span<const FeaturePair> pairs);
  void reset_tried() { tried_.clear(); }

  /// Where all_pairs lists a pair.
  static std::size_t index_of(int a, int b) {
    return static_cast<std::size_t>(std::max(a, b)) * (std::max(a, b) - 1) / 2 + std::min(a, b);
  }

 private:
  struct Candidate {
    FeaturePair pair;
    int score;
  };

  void take_best(std::vector<Candidate> candidates, int count, std::vector<FeaturePair>& chosen);

  std::vector<std::vector<Candidate>> partners_;  // for each photo, with it as the query
  std::unordered_set<std::size_t> tried_;
};

/// Every pair of `count` photos, in the order (0, 1), (0, 2), (1, 2), (0, 3) and so on.
std::vector<FeaturePair> all_pairs(int count);

}  // namespace pixmoor
