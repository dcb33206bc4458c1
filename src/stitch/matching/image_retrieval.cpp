// Image retrieval by voting: each feature votes for the photos of its nearest neighbours among all features
// (Brown and Lowe, "Automatic Panoramic Image Stitching using Invariant Features", IJCV 2007, section 3). The
// neighbours are approximate, from a forest of generalised hyperplane trees (Uhlmann, "Satisfying General
// Proximity/Similarity Queries with Metric Trees", 1991). All distances are integers.
#include "stitch/matching/image_retrieval.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <numeric>
#include <random>

#include "base/parallel.h"
#include "features/feature_set.h"

namespace pixmoor {
namespace {

constexpr int tree_count = 4;
constexpr std::size_t largest_leaf = 64;
constexpr std::size_t neighbour_count = 4;

using Metric = int (*)(const std::uint8_t*, const std::uint8_t*);

// It ranks SIFT's descriptors about as Euclidean distance does, and has an instruction of its own.
int manhattan_distance(const std::uint8_t* a, const std::uint8_t* b) {
  int sum = 0;
  for (int i = 0; i < descriptor_bytes; ++i) sum += std::abs(a[i] - b[i]);
  return sum;
}

int hamming_distance(const std::uint8_t* a, const std::uint8_t* b) {
  std::array<std::array<std::uint64_t, binary_descriptor_bytes / 8>, 2> words{};
  std::memcpy(words[0].data(), a, binary_descriptor_bytes);
  std::memcpy(words[1].data(), b, binary_descriptor_bytes);
  int sum = 0;
  for (std::size_t i = 0; i < words[0].size(); ++i) sum += std::popcount(words[0][i] ^ words[1][i]);
  return sum;
}

/// A feature's index, after a distance that ranks it.
using Ranked = std::pair<int, int>;

struct Feature {
  Feature(const std::uint8_t* bytes, int of_photo) : descriptor(bytes), photo(of_photo) {
    nearest.fill({std::numeric_limits<int>::max(), -1});
  }

  void offer(Ranked other) {
    if (other >= nearest.back() || std::ranges::find(nearest, other) != nearest.end()) return;
    nearest.back() = other;
    std::ranges::sort(nearest);
  }

  const std::uint8_t* descriptor;
  int photo;
  std::array<Ranked, neighbour_count> nearest;
};

class Forest {
 public:
  Forest(std::span<Feature> features, std::span<const int> group_of, Metric metric)
      : features_(features), group_of_(group_of), metric_(metric) {}

  /// Grows a tree over the members, and offers each the others of its leaf. The members are in ascending
  /// order, which keeps their descriptors near each other in memory.
  void search(std::span<int> members, std::minstd_rand random) const {
    if (members.size() <= largest_leaf) return compare_all(members);
    split(members, random);
    const std::size_t half = members.size() / 2;
    const std::array seeds{random() + 1, random() + 2};
    const auto search_half = [&](int side) {
      search(side == 0 ? members.first(half) : members.subspan(half), std::minstd_rand(seeds[side]));
    };
    constexpr std::size_t worth_a_task = 2048;
    if (members.size() > worth_a_task) return parallel_for(2, search_half);
    search_half(0);
    search_half(1);
  }

 private:
  /// Puts first the half that is nearer to one random member than to another.
  void split(std::span<int> members, std::minstd_rand& random) const {
    const std::size_t first = random() % members.size();
    const std::size_t second = (first + 1 + random() % (members.size() - 1)) % members.size();
    std::vector<Ranked> sides(members.size());
    parallel_strips(static_cast<int>(members.size()), 8192, [&](int begin, int end) {
      for (int i = begin; i < end; ++i)
        sides[i] = {distance(members[i], members[first]) - distance(members[i], members[second]), members[i]};
    });
    std::vector<Ranked> ordered = sides;
    const std::size_t half = members.size() / 2;
    std::ranges::nth_element(ordered, ordered.begin() + static_cast<std::ptrdiff_t>(half));
    std::array<std::size_t, 2> next{0, half};
    for (const Ranked& side : sides) members[next[side < ordered[half] ? 0 : 1]++] = side.second;
  }

  void compare_all(std::span<const int> members) const {
    for (std::size_t i = 0; i < members.size(); ++i) {
      Feature& one = features_[members[i]];
      for (const int other : members.first(i)) {
        if (group_of_[one.photo] == group_of_[features_[other].photo]) continue;
        const int apart = distance(members[i], other);
        one.offer({apart, other});
        features_[other].offer({apart, members[i]});
      }
    }
  }

  int distance(int a, int b) const { return metric_(features_[a].descriptor, features_[b].descriptor); }

  std::span<Feature> features_;
  std::span<const int> group_of_;
  Metric metric_;
};

/// The photos that most of the neighbours of `own` belong to.
std::vector<int> elect(std::span<const Feature> own, std::span<const Feature> all, int count) {
  std::vector<int> votes;
  for (const Feature& feature : own) {
    for (const auto& [distance, other] : feature.nearest) {
      if (other >= 0) votes.push_back(all[other].photo);
    }
  }
  std::ranges::sort(votes);
  std::vector<Ranked> tally;
  for (const int photo : votes) {
    if (tally.empty() || tally.back().second != photo) tally.emplace_back(0, photo);
    --tally.back().first;
  }
  std::ranges::sort(tally);
  std::vector<int> photos;
  for (int i = 0; i < std::min<int>(count, std::ssize(tally)); ++i) photos.push_back(tally[i].second);
  return photos;
}

}  // namespace

std::vector<FeaturePair> retrieve_pairs(std::span<const Image> descriptors, std::span<const int> group_of,
                                        int per_photo) {
  const int count = static_cast<int>(descriptors.size());
  std::vector<Feature> features;
  std::vector<std::size_t> starts;
  bool is_binary = false;
  for (int photo = 0; photo < count; ++photo) {
    starts.push_back(features.size());
    for (int i = 0; i < descriptors[photo].height(); ++i)
      features.emplace_back(descriptors[photo].row(i), photo);
    is_binary = is_binary || descriptors[photo].width() == binary_descriptor_bytes;
  }
  const Forest forest(features, group_of, is_binary ? hamming_distance : manhattan_distance);
  std::vector<int> members(features.size());
  for (int tree = 1; tree <= tree_count; ++tree) {
    std::iota(members.begin(), members.end(), 0);
    forest.search(members, std::minstd_rand(tree));
  }
  std::vector<std::vector<int>> partners(count);
  parallel_for(count, [&](int photo) {
    partners[photo] =
        elect(std::span(features).subspan(starts[photo], descriptors[photo].height()), features, per_photo);
  });
  std::vector<FeaturePair> pairs;
  for (int photo = 0; photo < count; ++photo) {
    for (const int other : partners[photo]) {
      if (photo < other || std::ranges::find(partners[other], photo) == partners[other].end())
        pairs.push_back({std::min(photo, other), std::max(photo, other)});
    }
  }
  return pairs;
}

}  // namespace pixmoor
