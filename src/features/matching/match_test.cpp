#include "features/matching/match.h"

#include <bit>
#include <limits>
#include <random>

#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(Matching);

/// Noisy copies of a few prototypes, so that some pass the ratio test, some fail and some tie; and the
/// extremes.
Image clustered_descriptors(int count, unsigned seed, int bytes) {
  const Image prototypes = random_image({128, 200}, 0);
  std::mt19937 random(seed);
  int prototype = 0;
  int noise = 0;
  return make_image({bytes, count}, [&](int x, int y, int) {
    if (x == 0) {
      prototype = static_cast<int>(random() % 200);
      noise = 1 + static_cast<int>(random() % 3) * 20;
    }
    if (y == 3 || y == 4) return y == 3 ? 0.0 : 255.0;
    return std::min(255.0, element(prototypes, x, prototype, 0) + static_cast<double>(random() % noise));
  });
}

Features as_features(Stream& stream, const Image& descriptors) {
  return {stream, std::vector<Keypoint>(descriptors.height()), descriptors};
}

/// Distances and indices, nearest first.
std::vector<std::pair<double, int>> ranked(const Image& queries, int query, const Image& train) {
  std::vector<std::pair<double, int>> all;
  for (int i = 0; i < train.height(); ++i) {
    int sum = 0;
    const bool is_binary = train.width() == binary_descriptor_bytes;
    for (int k = 0; k < train.width(); ++k) {
      const int a = queries.row(query)[k];
      const int b = train.row(i)[k];
      sum += is_binary ? std::popcount<unsigned>(a ^ b) : (a - b) * (a - b);
    }
    all.emplace_back(is_binary ? sum : std::sqrt(sum), i);
  }
  all.insert(all.end(), 2, {std::numeric_limits<double>::infinity(), -1});
  std::ranges::partial_sort(all, all.begin() + 2);
  return all;
}

std::vector<Match> brute_force(const Image& queries, const Image& train, const MatchOptions& options) {
  std::vector<Match> matches;
  for (int query = 0; query < queries.height() && train.height() > 0; ++query) {
    const auto nearest = ranked(queries, query, train);
    const double distance = nearest[0].first;
    const double second = nearest[1].first;
    if (options.ratio < 1 && !(static_cast<float>(distance) < options.ratio * static_cast<float>(second)))
      continue;
    if (options.cross_check && ranked(train, nearest[0].second, queries)[0].second != query) continue;
    matches.push_back({query, nearest[0].second, static_cast<float>(distance), static_cast<float>(second)});
  }
  return matches;
}

void expect_brute_force_for_a_batch(Stream& stream, int bytes) {
  std::vector<Image> descriptors;
  std::vector<Features> features;
  std::vector<FeaturePair> pairs;
  for (const int count : {0, 1, 5, 128, 257, 300}) {
    descriptors.push_back(clustered_descriptors(count, count, bytes));
    features.push_back(as_features(stream, descriptors.back()));
  }
  for (int i = 0; i < 36; ++i) pairs.push_back({i / 6, i % 6});
  for (const MatchOptions options : {MatchOptions{1, false}, {0.8F, false}, {0.8F, true}}) {
    const Matches fastest = match(stream, features, pairs, options);
    const Matches portable = match_portably(stream, features, pairs, options);
    for (int i = 0; i < 36; ++i) {
      const std::vector<Match> expected =
          brute_force(descriptors[pairs[i].query], descriptors[pairs[i].train], options);
      EXPECT_EQ(fastest.read(stream, i), expected) << "pair " << i;
      EXPECT_EQ(portable.read(stream, i), expected) << "pair " << i;
    }
  }
}

TEST_P(Matching, EqualsBruteForceForEveryPairOfABatch) {
  expect_brute_force_for_a_batch(stream, descriptor_bytes);
}

TEST_P(Matching, CountsBitsForEveryPairOfABatch) {
  expect_brute_force_for_a_batch(stream, binary_descriptor_bytes);
}

TEST_P(Matching, EqualsBruteForceWhenTheTrainSetIsSplit) {
  for (const int bytes : {descriptor_bytes, binary_descriptor_bytes}) {
    const Image queries = clustered_descriptors(700, 1, bytes);
    const Image train = clustered_descriptors(4321, 2, bytes);
    const std::vector<Match> all =
        match(stream, as_features(stream, queries), as_features(stream, train), {.ratio = 1}).read(stream);
    EXPECT_EQ(all.size(), 700U);
    EXPECT_EQ(all, brute_force(queries, train, {.ratio = 1}));
  }
}

TEST_P(Matching, TensorCoresEqualThePortableKernelOnLongSplits) {
  if (!device.info().is_gpu) GTEST_SKIP() << "it has only the portable kernel";
  const std::array features{as_features(stream, clustered_descriptors(9001, 1, descriptor_bytes)),
                            as_features(stream, clustered_descriptors(20011, 2, descriptor_bytes))};
  const std::array pairs{FeaturePair{0, 1}, FeaturePair{1, 0}};
  const Matches fastest = match(stream, features, pairs, {.ratio = 1});
  const Matches portable = match_portably(stream, features, pairs, {.ratio = 1});
  for (int i = 0; i < 2; ++i) {
    EXPECT_EQ(std::ssize(fastest.read(stream, i)), features[i].size(stream));
    EXPECT_EQ(fastest.read(stream, i), portable.read(stream, i));
  }
}

TEST_P(Matching, ReachesTheLargestDistance) {
  const Features zeros = as_features(stream, flat_image({128, 2}, 0));
  const Features full = as_features(stream, flat_image({128, 2}, 255));
  const float farthest = std::sqrt(128.0F * 255 * 255);
  const std::vector<Match> expected{{0, 0, farthest, farthest}, {1, 0, farthest, farthest}};
  EXPECT_EQ(match(stream, zeros, full, {.ratio = 1}).read(stream), expected);
  EXPECT_EQ(match(stream, full, zeros, {.ratio = 1}).read(stream), expected);
}

TEST_P(Matching, NamesBadArguments) {
  const std::array features{as_features(stream, flat_image({128, 2}, 0))};
  EXPECT_THAT([&] { match(stream, features[0], features[0], {.ratio = 0}); }, throws<InputError>("ratio"));
  EXPECT_THAT([&] { match(stream, features, std::array{FeaturePair{0, 1}}); }, throws<InputError>("(0, 1)"));
  EXPECT_THAT([&] { match(stream, features, {}).read(stream); }, throws<InputError>("no pair 0"));
  EXPECT_THAT([&] { match(stream, features[0], as_features(stream, flat_image({32, 2}, 0))); },
              throws<InputError>("32 bytes"));
  EXPECT_THAT([&] { as_features(stream, Image({64, 2})); }, throws<InputError>("64x2"));
}

}  // namespace
}  // namespace pixmoor::testing
