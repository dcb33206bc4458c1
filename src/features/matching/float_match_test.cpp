#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "pixmoor/features.h"
#include "pixmoor/graph.h"
#include "pixmoor/imgproc.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(FloatMatching);

constexpr float infinity = std::numeric_limits<float>::infinity();

/// Noisy copies of a few prototypes. In multiples of `quantum` = 1/16 all sums are exact in floats, and some
/// tie.
Image clustered(int count, int length, unsigned seed, double quantum = 1.0 / 16) {
  const Image prototypes = random_image({length, 60, 1, ElementType::f32}, 0);
  std::mt19937 random(seed);
  int prototype = 0;
  double spread = 0;
  return make_image({length, count, 1, ElementType::f32}, [&](int x, int, int) {
    if (x == 0) {
      prototype = static_cast<int>(random() % 60);
      spread = static_cast<double>(random() % 3) * 0.3;
    }
    const double value = element(prototypes, x, prototype, 0) - 0.5 + spread * random() / std::mt19937::max();
    return std::round(value / quantum) * quantum;
  });
}

Features as_features(Stream& stream, const Image& descriptors) {
  return {stream, std::vector<Keypoint>(descriptors.height()), descriptors};
}

/// The two least squared distances in double precision, with their indices.
std::array<std::pair<double, int>, 2> two_nearest(const Image& queries, int query, const Image& train) {
  std::vector<std::pair<double, int>> all(2, {infinity, -1});
  for (int i = 0; i < train.height(); ++i) {
    double sum = 0;
    for (int k = 0; k < train.width(); ++k) {
      const double difference = 1.0 * queries.row<float>(query)[k] - train.row<float>(i)[k];
      sum += difference * difference;
    }
    all.emplace_back(sum, i);
  }
  std::ranges::partial_sort(all, all.begin() + 2);
  return {all[0], all[1]};
}

std::vector<Match> brute_force(const Image& queries, const Image& train, const MatchOptions& options) {
  std::vector<Match> matches;
  for (int query = 0; query < queries.height() && train.height() > 0; ++query) {
    const auto [best, next] = two_nearest(queries, query, train);
    if (options.ratio < 1 && !(best.first < 1.0 * options.ratio * options.ratio * next.first)) continue;
    if (options.cross_check && two_nearest(train, best.second, queries)[0].second != query) continue;
    matches.push_back({query, best.second, static_cast<float>(std::sqrt(best.first)),
                       static_cast<float>(std::sqrt(next.first))});
  }
  return matches;
}

TEST_P(FloatMatching, EqualsBruteForceForEveryPairOfABatch) {
  for (const int length : {1, 33, 64}) {
    std::vector<Image> descriptors;
    std::vector<Features> features;
    std::vector<FeaturePair> pairs;
    for (const int count : {0, 1, 5, 64, 257}) {
      descriptors.push_back(clustered(count, length, count));
      features.push_back(as_features(stream, descriptors.back()));
    }
    // Each pair comes twice, which makes the batch large enough to be compacted on the device.
    for (int i = 0; i < 50; ++i) pairs.push_back({i / 5 % 5, i % 5});
    for (const MatchOptions options : {MatchOptions{1, false}, {0.75F, false}, {0.75F, true}}) {
      const Matches matches = match(stream, features, pairs, options);
      for (int i = 0; i < std::ssize(pairs); ++i) {
        EXPECT_EQ(matches.read(stream, i),
                  brute_force(descriptors[pairs[i].query], descriptors[pairs[i].train], options))
            << "pair " << i << " of length " << length;
      }
    }
  }
}

TEST_P(FloatMatching, EqualsBruteForceAtEachUsualLength) {
  for (const int length : {32, 128, 256, 512, 4096}) {
    const Image queries = clustered(length > 512 ? 9 : 70, length, 1);
    const Image train = clustered(length > 128 ? 130 : 2500, length, 2);
    for (const MatchOptions options : {MatchOptions{1, false}, {1, true}}) {
      const std::vector<Match> expected = brute_force(queries, train, options);
      ASSERT_FALSE(expected.empty());
      EXPECT_EQ(match(stream, as_features(stream, queries), as_features(stream, train), options).read(stream),
                expected);
    }
  }
}

TEST_P(FloatMatching, KeepsSmallDistancesBetweenLongVectors) {
  const Image near = clustered(100, 256, 3, 1e-7);
  const auto far_away = [&](double nudge) {
    return make_image(near.shape(),
                      [&](int x, int y, int) { return 100 + element(near, x, y, 0) + nudge * (x + y % 7); });
  };
  const Image queries = far_away(0);
  const Image train = far_away(1e-6);
  const auto found =
      match(stream, as_features(stream, queries), as_features(stream, train), {.ratio = 1}).read(stream);
  const auto expected = brute_force(queries, train, {.ratio = 1});
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    EXPECT_EQ(found[i].train, expected[i].train);
    EXPECT_NEAR(found[i].distance, expected[i].distance, 1e-5 * expected[i].distance);
  }
}

TEST_P(FloatMatching, BytesHalvesAndDeviceArraysMeetFloats) {
  const Image bytes = random_image({128, 40}, 1);
  const Features others = as_features(stream, random_image({128, 50}, 2));
  const std::vector<Keypoint> keypoints(40);
  const auto expected = match(stream, as_features(stream, bytes), others, {.ratio = 1}).read(stream);
  for (const ElementType type : {ElementType::u8, ElementType::f16, ElementType::f32}) {
    const Image converted = to_host(stream, convert(stream, upload(stream, bytes), type));
    for (const Features& features :
         {as_features(stream, converted), Features::from_device(stream, keypoints, upload_padded(converted))})
      EXPECT_EQ(match(stream, features, others, {.ratio = 1}).read(stream), expected);
  }
}

TEST_P(FloatMatching, WhatIsNotFiniteMatchesNothing) {
  const Image descriptors = make_image({8, 4, 1, ElementType::f32}, [](int, int y, int) { return y; });
  descriptors.row<float>(0)[3] = std::numeric_limits<float>::quiet_NaN();
  descriptors.row<float>(2)[0] = infinity;
  const Features features = as_features(stream, descriptors);
  const std::vector<Match> expected{{1, 1, 0, std::sqrt(32.0F)}, {3, 3, 0, std::sqrt(32.0F)}};
  EXPECT_EQ(match(stream, features, features, {.ratio = 1, .cross_check = true}).read(stream), expected);
}

TEST_P(FloatMatching, OnePairCanBePartOfAGraph) {
  const Image queries = clustered(30, 64, 1);
  const Image train = clustered(40, 64, 2);
  const std::array features{as_features(stream, queries), as_features(stream, train)};
  const Graph<Matches> graph(
      [&](Stream& on, Arrays) { return match(on, features[0], features[1], {1, true}); });
  EXPECT_EQ(graph.run(stream, Arrays()).read(stream), brute_force(queries, train, {1, true}));
}

TEST_P(FloatMatching, NamesDescriptorsThatDoNotFit) {
  const Features floats = as_features(stream, clustered(2, 32, 1));
  EXPECT_THAT([&] { match(stream, floats, as_features(stream, clustered(2, 64, 1))); },
              throws<InputError>("64 floats cannot be matched together with those of 32 floats"));
  EXPECT_THAT([&] { match(stream, floats, as_features(stream, flat_image({32, 2}, 0))); },
              throws<InputError>("32 bytes"));
  EXPECT_THAT([&] { as_features(stream, clustered(1, 4097, 1)); }, throws<InputError>("4097x1"));
  EXPECT_THAT([&] { Features(stream, std::vector<Keypoint>(3), clustered(2, 8, 1)); },
              throws<InputError>("each of 3 keypoints"));
}

}  // namespace
}  // namespace pixmoor::testing
