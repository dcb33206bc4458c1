#include "stitch/matching/shortlist.h"

namespace pixmoor {
namespace {

std::size_t key_of(FeaturePair pair) { return Shortlist::index_of(pair.query, pair.train); }

}  // namespace

std::vector<FeaturePair> all_pairs(int count) {
  std::vector<FeaturePair> pairs;
  for (int b = 0; b < count; ++b) {
    for (int a = 0; a < b; ++a) pairs.push_back({a, b});
  }
  return pairs;
}

void Shortlist::add(FeaturePair pair, int score) {
  std::vector<Candidate>& known = partners_[pair.query];
  if (std::ranges::any_of(known, [&](const Candidate& one) { return one.pair.train == pair.train; })) return;
  known.push_back({pair, score});
  partners_[pair.train].push_back({{pair.train, pair.query}, score});
}

std::vector<FeaturePair> Shortlist::next_pairs(std::span<const TwoViewGeometry> geometries, int per_photo) {
  // Chance gives any two photos a match or two.
  constexpr int min_score = 3;
  const int count = static_cast<int>(partners_.size());
  const std::vector<std::vector<int>> neighbours = verified_neighbours(count, geometries);
  std::vector<FeaturePair> pairs;
  std::vector<int> is_near_to(count, -1);
  for (int photo = 0; photo < count; ++photo) {
    for (const int neighbour : neighbours[photo]) {
      for (const int beyond : neighbours[neighbour]) is_near_to[beyond] = photo;
    }
    std::vector<Candidate> candidates = partners_[photo];
    std::erase_if(candidates, [&](const Candidate& one) {
      return is_near_to[one.pair.train] == photo || (!geometries.empty() && one.score < min_score);
    });
    take_best(std::move(candidates), per_photo, pairs);
  }
  return pairs;
}

std::vector<FeaturePair> Shortlist::pairs_between(
    std::span<const std::vector<int>> groups, const std::function<int(const std::vector<int>&)>& how_many) {
  std::vector<FeaturePair> pairs;
  for (const std::vector<int>& group : groups.subspan(1)) {
    std::vector<Candidate> candidates;
    for (const int photo : group) {
      std::ranges::copy_if(partners_[photo], std::back_inserter(candidates), [&](const Candidate& one) {
        return !std::ranges::binary_search(group, one.pair.train);
      });
    }
    take_best(std::move(candidates), how_many(group), pairs);
  }
  return pairs;
}

std::vector<FeaturePair> Shortlist::untried(std::span<const FeaturePair> pairs) {
  std::vector<FeaturePair> fresh;
  for (const FeaturePair pair : pairs) {
    if (tried_.insert(key_of(pair)).second) fresh.push_back(pair);
  }
  return fresh;
}

void Shortlist::take_best(std::vector<Candidate> candidates, int count, std::vector<FeaturePair>& chosen) {
  std::erase_if(candidates, [&](const Candidate& one) { return tried_.contains(key_of(one.pair)); });
  const auto end = candidates.begin() + std::min<std::ptrdiff_t>(count, std::ssize(candidates));
  std::ranges::partial_sort(candidates, end, {},
                            [](const Candidate& one) { return std::pair(-one.score, key_of(one.pair)); });
  for (auto best = candidates.begin(); best != end; ++best) {
    tried_.insert(key_of(best->pair));
    chosen.push_back(best->pair);
  }
}

}  // namespace pixmoor
