#include "features/sift/sift.h"

#include <limits>
#include <numeric>
#include <opencv2/features2d.hpp>

#include "base/linear_algebra.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/features.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(Sift);

void expect_prefix(const HostFeatures& part, const HostFeatures& whole, int count) {
  ASSERT_LE(count, std::ssize(whole.keypoints));
  EXPECT_EQ(part.keypoints, std::vector(whole.keypoints.begin(), whole.keypoints.begin() + count));
  EXPECT_EQ(max_difference(part.descriptors, rows_of(whole.descriptors, 0, count)), 0);
}

TEST_P(Sift, FindsOpenCvsKeypointsAndDescriptors) {
  const HostFeatures ours = fetch(stream, sift(stream, upload_padded(town())));
  const HostFeatures theirs = detect_with_opencv(*cv::SIFT::create(), town());
  const auto count = static_cast<double>(theirs.keypoints.size());
  ASSERT_GT(count, 200);
  EXPECT_NEAR(ours.keypoints.size(), count, 0.01 * count);
  int same = 0;
  for (int i = 0; i < count; ++i) {
    const Keypoint& wanted = theirs.keypoints[i];
    const auto twin = std::ranges::find_if(ours.keypoints, [&](const Keypoint& k) {
      return std::hypot(k.x + 0.25 - wanted.x, k.y + 0.25 - wanted.y) < 0.01 &&
             std::abs(k.size / wanted.size - 1) < 0.002 &&
             std::abs(std::remainder(k.angle - wanted.angle, 360)) < 0.5 &&
             std::abs(k.response / wanted.response - 1) < 0.002 &&
             (k.octave & 0xFFFF) == (wanted.octave & 0xFFFF) &&
             std::abs((k.octave >> 16) - (wanted.octave >> 16)) <= 1;
    });
    if (twin == ours.keypoints.end()) continue;
    const int row = static_cast<int>(twin - ours.keypoints.begin());
    same += max_difference(rows_of(ours.descriptors, row, 1), rows_of(theirs.descriptors, i, 1)) <= 2 ? 1 : 0;
  }
  EXPECT_GE(same, 0.98 * count);
}

TEST_P(Sift, PixelCentresLieAtWholeNumbers) {
  for (const double sigma : {3.0, 7.0}) {
    const Point centre{40.3, 51.8};
    const Image blob = make_image({97, 101, 1, ElementType::f32}, [&](int x, int y, int) {
      return std::exp(-squared_distance({1.0 * x, 1.0 * y}, centre) / (2 * sigma * sigma));
    });
    for (const bool doubling : {true, false}) {
      const std::vector<Keypoint> found =
          sift(stream, upload(stream, blob), {.double_image = doubling}).keypoints(stream);
      ASSERT_FALSE(found.empty());
      EXPECT_NEAR(found[0].x, centre.x, 0.02 * sigma);
      EXPECT_NEAR(found[0].y, centre.y, 0.02 * sigma);
    }
  }
}

TEST_P(Sift, ACapKeepsTheStrongestInTheSameOrder) {
  const DeviceArray image = upload(stream, town());
  const HostFeatures all = fetch(stream, sift(stream, image));
  EXPECT_TRUE(std::ranges::is_sorted(all.keypoints, std::greater(), &Keypoint::response));
  const int total = static_cast<int>(all.keypoints.size());
  for (const int cap : {1, 150, total - 1, std::numeric_limits<int>::max()}) {
    expect_prefix(fetch(stream, sift(stream, image, {.max_features = cap})), all, std::min(cap, total));
  }
}

TEST_P(Sift, RunsAgainWhenItsBuffersOverflow) {
  const DeviceArray image = upload(stream, town());
  const Features roomy = sift(stream, image);
  const Features cramped = sift_with_capacity(stream, image, {}, 20);
  const Features capped = sift_with_capacity(stream, image, {.max_features = 10}, 20);
  const Matches early = match(stream, cramped, cramped);
  upload(stream, flat_image(image.shape(), 0), image);

  EXPECT_EQ(early.read(stream), match(stream, roomy, roomy).read(stream));
  expect_prefix(fetch(stream, cramped), fetch(stream, roomy), roomy.size(stream));
  expect_prefix(fetch(stream, capped), fetch(stream, roomy), 10);
}

TEST_P(Sift, OrdersEqualResponsesTheSameEachRun) {
  const Image dots =
      make_image({128, 96}, [](int x, int y, int) { return x % 8 < 3 && y % 8 < 3 ? 255 : 0; });
  const HostFeatures first = fetch(stream, sift(stream, upload(stream, dots)));
  ASSERT_GT(first.keypoints.size(), 150U);
  expect_prefix(fetch(stream, sift(stream, upload(stream, dots), {.max_features = 101})), first, 101);
}

TEST_P(Sift, AMaskKeepsTheKeypointsOnItAndFillsTheCap) {
  const DeviceArray image = upload(stream, town());
  const Image mask =
      make_image({image.width(), image.height()}, [](int x, int y, int) { return (x / 23 + y / 17) % 2; });
  std::vector<Keypoint> expected = sift(stream, image).keypoints(stream);
  std::erase_if(expected,
                [&](const Keypoint& k) { return mask.row(std::lround(k.y))[std::lround(k.x)] == 0; });
  ASSERT_GT(expected.size(), 60U);
  const DeviceArray given = upload_padded(mask);
  const Features cramped = sift_with_capacity(stream, image, {.mask = given}, 20);
  EXPECT_EQ(sift(stream, image, {.max_features = 60, .mask = given}).keypoints(stream),
            std::vector(expected.begin(), expected.begin() + 60));
  upload(stream, flat_image(mask.shape(), 0), given);
  EXPECT_EQ(cramped.keypoints(stream), expected);
  EXPECT_THAT([&] { sift(stream, image, {.mask = given.region(0, 0, 9, 9)}); },
              throws<InputError>("the mask"));
}

TEST_P(Sift, RootSiftIsTheRootOfEachValuesShare) {
  const DeviceArray image = upload(stream, town());
  const HostFeatures plain = fetch(stream, sift(stream, image, {.max_features = 50}));
  const HostFeatures root = fetch(stream, sift(stream, image, {.max_features = 50, .root = true}));
  ASSERT_EQ(root.keypoints, plain.keypoints);
  for (int k = 0; k < 50; ++k) {
    const std::uint8_t* values = plain.descriptors.row(k);
    const double sum = std::accumulate(values, values + 128, 0);
    // Squaring the root undoes it, to within the rounding of both.
    for (int i = 0; i < 128; ++i)
      ASSERT_NEAR(std::pow(root.descriptors.row(k)[i] / 512.0, 2) * sum, values[i], 1 + 0.02 * values[i]);
  }
}

TEST_P(Sift, DescribesGivenKeypointsAsOpenCvDoes) {
  const HostFeatures theirs = detect_with_opencv(*cv::SIFT::create(), town());
  std::vector<Keypoint> given;
  for (const Keypoint& k : theirs.keypoints) given.push_back({k.x - 0.25F, k.y - 0.25F, k.size, k.angle});
  const DeviceArray image = upload_padded(town());
  const HostFeatures ours = fetch(stream, describe_sift(stream, image, given));
  ASSERT_EQ(ours.keypoints, given);
  int same = 0;
  for (int i = 0; i < std::ssize(given); ++i)
    same += max_difference(rows_of(ours.descriptors, i, 1), rows_of(theirs.descriptors, i, 1)) <= 2 ? 1 : 0;
  EXPECT_GE(same, 0.98 * static_cast<double>(given.size()));
}

TEST_P(Sift, DescribesAnySizeAtTheCornersAndNamesAKeypointOutside) {
  const DeviceArray image = upload(stream, random_image({41, 33}, 3));
  const std::vector<Keypoint> given{{-0.5F, -0.5F, 1e-3F, -1}, {40.5F, 32.5F, 1e6F, -90}, {20, 16, 6, 725}};
  const HostFeatures found = fetch(stream, describe_sift(stream, image, given, {.double_image = false}));
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(found.keypoints[i].angle, (std::array{0, 270, 5}[i]));
    const std::uint8_t* values = found.descriptors.row(i);
    EXPECT_GT(std::inner_product(values, values + 128, values, 0), 400 * 400) << i;
  }
  EXPECT_EQ(describe_sift(stream, image, {}).size(stream), 0);
  EXPECT_THAT([&] { describe_sift(stream, image, std::array{given[2], Keypoint{41, 3, 2}}); },
              throws<InputError>("keypoint 1"));
}

TEST_P(Sift, OnlyEnqueues) {
  const std::uint64_t waits = device.counters().host_waits;
  const Features features = sift(stream, upload(stream, town()));
  match(stream, features, features);
  EXPECT_EQ(device.counters().host_waits, waits);
}

TEST_P(Sift, FindsNothingInEmptyTinyFlatOrUndefinedImages) {
  const Image undefined = flat_image({40, 40, 1, ElementType::f32}, std::numeric_limits<double>::quiet_NaN());
  for (const Image& image : {Image(), random_image({1, 1}, 1), random_image({300, 5, 3}, 1),
                             flat_image({64, 64}, 77), undefined}) {
    EXPECT_EQ(sift(stream, upload(stream, image), {.contrast_threshold = 0}).size(stream), 0);
  }
}

TEST_P(Sift, NamesBadOptions) {
  const DeviceArray image(stream, {16, 16});
  EXPECT_THAT([&] { sift(stream, image, {.max_features = -1}); }, throws<InputError>("max_features"));
  EXPECT_THAT([&] { sift(stream, image, {.contrast_threshold = -1}); },
              throws<InputError>("contrast_threshold"));
  EXPECT_THAT([&] { sift(stream, image, {.edge_threshold = 0}); }, throws<InputError>("edge_threshold"));
}

TEST_P(Sift, MatchesAsWellAsOpenCvOnOxford) {
  PIXMOOR_NEEDS_DATA("oxford");
  for (const std::string set : {"graf", "boat", "bark", "leuven"}) {
    if (is_too_slow() && set != "graf") continue;
    expect_as_good_on_oxford(
        set, [&](const Image& grey) { return fetch(stream, sift(stream, upload(stream, grey))); },
        *cv::SIFT::create());
  }
}

}  // namespace
}  // namespace pixmoor::testing
