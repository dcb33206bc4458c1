#include "features/orb/orb.h"

#include <bit>
#include <opencv2/features2d.hpp>

#include "base/linear_algebra.h"
#include "pixmoor/graph.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/features.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(Orb);

int differing_bits(const Image& a, int row_a, const Image& b, int row_b) {
  int sum = 0;
  for (int i = 0; i < a.width(); ++i) sum += std::popcount<unsigned>(a.row(row_a)[i] ^ b.row(row_b)[i]);
  return sum;
}

// Positions are refined by up to half a pixel.
bool is_at(const Keypoint& keypoint, const Keypoint& pixel) {
  return std::max(std::abs(keypoint.x - pixel.x), std::abs(keypoint.y - pixel.y)) <= 0.5F;
}

TEST_P(Orb, FindsOpenCvsCornersResponsesAndAngles) {
  const HostFeatures ours =
      fetch(stream, orb(stream, upload_padded(town()), {.max_features = 9000, .levels = 1}));
  const HostFeatures theirs = detect_with_opencv(*cv::ORB::create(9000, 1.2F, 1, 21), town());
  ASSERT_GT(theirs.keypoints.size(), 150U);
  // Of two equal neighbours OpenCV keeps neither, and we keep one.
  EXPECT_LT(ours.keypoints.size(), 1.25 * theirs.keypoints.size());
  for (const Keypoint& wanted : theirs.keypoints) {
    const auto twin =
        std::ranges::find_if(ours.keypoints, [&](const Keypoint& k) { return is_at(k, wanted); });
    ASSERT_NE(twin, ours.keypoints.end()) << wanted.x << ", " << wanted.y;
    EXPECT_NEAR(twin->response, wanted.response, 1e-3 * std::abs(wanted.response) + 1e-8);
    EXPECT_NEAR(std::remainder(twin->angle - wanted.angle, 360), 0, 3);
    EXPECT_EQ(twin->size, wanted.size);
  }
  EXPECT_TRUE(std::ranges::is_sorted(ours.keypoints, std::greater(), &Keypoint::response));
}

TEST_P(Orb, EachBitComparesTheBlurredImageAtATurnedPair) {
  std::vector<OrbTest> pattern(own_orb_pattern().rbegin(), own_orb_pattern().rend());
  const HostFeatures found = fetch(
      stream, orb(stream, upload(stream, town()), {.max_features = 100, .levels = 1, .pattern = pattern}));
  ASSERT_EQ(found.keypoints.size(), 100U);
  int checked = 0;
  for (int i = 0; i < 100; ++i) {
    const Keypoint& keypoint = found.keypoints[i];
    bool is_borderline = false;
    const auto value = [&](int u, int v) {
      const double turn = radians(keypoint.angle);
      const Point at{std::floor(keypoint.x + 0.5) + u * std::cos(turn) - v * std::sin(turn),
                     std::floor(keypoint.y + 0.5) + u * std::sin(turn) + v * std::cos(turn)};
      for (const double place : {at.x, at.y}) is_borderline |= std::abs(std::remainder(place, 1)) > 0.499;
      double sum = 0;
      double total = 0;
      for (int k = 0; k < 49; ++k) {
        const int dx = k % 7 - 3;
        const int dy = k / 7 - 3;
        const double weight = std::exp(-(dx * dx + dy * dy) / 8.0);
        sum +=
            weight * element(town(), static_cast<int>(at.x + 0.5) + dx, static_cast<int>(at.y + 0.5) + dy, 0);
        total += weight;
      }
      return sum / total;
    };
    for (int bit = 0; bit < orb_tests; ++bit) {
      is_borderline = false;
      const double rise = value(pattern[bit][2], pattern[bit][3]) - value(pattern[bit][0], pattern[bit][1]);
      if (is_borderline || std::abs(rise) < 1) continue;
      ASSERT_EQ(found.descriptors.row(i)[bit / 8] >> bit % 8 & 1, rise > 0 ? 1 : 0) << i << ", " << bit;
      ++checked;
    }
  }
  EXPECT_GT(checked, 20000);
}

TEST_P(Orb, AgreesWithTheCpuForEveryPixelFormAndInAGraph) {
  Stream cpu(shared_device("cpu"));
  const OrbOptions options{.max_features = 300, .spread = true};
  const HostFeatures wanted = fetch(cpu, orb(cpu, upload(cpu, town()), options));
  ASSERT_GT(wanted.keypoints.back().octave, 4);
  const Graph<Features> graph([&](Stream& on, Arrays arrays) { return orb(on, arrays[0], options); });
  for (const Shape& form : {Shape{}, {0, 0, 3, ElementType::u16}, {0, 0, 4, ElementType::f32}}) {
    const Image image =
        make_image({town().width(), town().height(), form.channels, form.type},
                   [&](int x, int y, int) { return element(town(), x, y, 0) * full_scale(form.type) / 255; });
    const HostFeatures found = fetch(stream, graph.run(stream, {upload_padded(image)}));
    ASSERT_EQ(found.keypoints.size(), wanted.keypoints.size());
    int slips = 0;
    for (int i = 0; i < std::ssize(found.keypoints); ++i) {
      EXPECT_NEAR(found.keypoints[i].x, wanted.keypoints[i].x, 1e-3);
      EXPECT_NEAR(found.keypoints[i].y, wanted.keypoints[i].y, 1e-3);
      slips += differing_bits(found.descriptors, i, wanted.descriptors, i);
    }
    EXPECT_LT(slips, 10);  // a turned point may round the other way
  }
}

TEST_P(Orb, AgreesWithTheCpuAtEveryScaleFactor) {
  Stream cpu(shared_device("cpu"));
  for (const float factor : {1.01F, 1.5F, 1.99F, 2.0F}) {
    const OrbOptions options{.max_features = 300, .levels = 2, .scale_factor = factor};
    const HostFeatures wanted = fetch(cpu, orb(cpu, upload(cpu, town()), options));
    const HostFeatures found = fetch(stream, orb(stream, upload_padded(town()), options));
    ASSERT_EQ(wanted.keypoints.back().octave, 1);
    ASSERT_EQ(found.keypoints.size(), wanted.keypoints.size());
    for (int i = 0; i < std::ssize(found.keypoints); ++i) {
      EXPECT_NEAR(found.keypoints[i].x, wanted.keypoints[i].x, 1e-3) << factor;
      EXPECT_NEAR(found.keypoints[i].angle, wanted.keypoints[i].angle, 1e-2) << factor;
    }
  }
}

TEST_P(Orb, PixelCentresLieAtWholeNumbersOnEveryLevel) {
  const Image turned = make_image(town().shape(), [](int x, int y, int) {
    return element(town(), town().width() - 1 - x, town().height() - 1 - y, 0);
  });
  const std::array features{orb(stream, upload(stream, town())), orb(stream, upload(stream, turned))};
  const std::vector<Keypoint> a = features[0].keypoints(stream);
  const std::vector<Keypoint> b = features[1].keypoints(stream);
  Point sum;
  int count = 0;
  for (const Match& found : match(stream, features[0], features[1]).read(stream)) {
    const Point error{a[found.query].x + b[found.train].x - (town().width() - 1),
                      a[found.query].y + b[found.train].y - (town().height() - 1)};
    if (a[found.query].octave < 3 || squared_distance(error, {}) > 9) continue;
    sum = {sum.x + error.x, sum.y + error.y};
    ++count;
  }
  ASSERT_GT(count, 100);
  EXPECT_LT(std::hypot(sum.x, sum.y) / count, 0.2);
}

TEST_P(Orb, KeepsToItsMask) {
  const Image mask = make_image(town().shape(), [](int x, int, int) { return x > 120 ? 1 : 0; });
  const std::vector<Keypoint> found =
      orb(stream, upload(stream, town()), {.max_features = 60, .levels = 3, .mask = upload_padded(mask)})
          .keypoints(stream);
  ASSERT_EQ(found.size(), 60U);
  EXPECT_GT(std::ranges::min(found, {}, &Keypoint::x).x, 119);
}

TEST_P(Orb, SpreadsToFaintParts) {
  const Image noise = random_image({240, 160}, 1);
  const DeviceArray image = upload(stream, make_image(noise.shape(), [&](int x, int y, int) {
                                     return element(noise, x, y, 0) * (x < 120 ? 1 : 0.4);
                                   }));
  const auto on_the_faint_side = [&](bool spread) {
    return std::ranges::count_if(
        orb(stream, image, {.max_features = 100, .levels = 1, .spread = spread}).keypoints(stream),
        [](const Keypoint& k) { return k.x > 125; });
  };
  EXPECT_EQ(on_the_faint_side(false), 0);
  EXPECT_GT(on_the_faint_side(true), 25);
}

TEST_P(Orb, OnlyEnqueues) {
  const std::uint64_t waits = device.counters().host_waits;
  const Features features = orb(stream, upload(stream, town()));
  match(stream, features, features);
  EXPECT_EQ(device.counters().host_waits, waits);
}

TEST_P(Orb, FindsNothingInEmptyTinyOrFlatImages) {
  for (const Image& image :
       {Image(), random_image({1, 1}, 1), random_image({300, 42, 3}, 1), flat_image({64, 64}, 77)}) {
    const Features features = orb(stream, upload(stream, image));
    EXPECT_EQ(features.size(stream), 0);
    EXPECT_THAT(match(stream, features, features).read(stream), ::testing::IsEmpty());
  }
}

TEST_P(Orb, NamesBadOptions) {
  const DeviceArray image(stream, {64, 64});
  const auto refuses = [&](const OrbOptions& options, const char* text) {
    EXPECT_THAT([&] { orb(stream, image, options); }, throws<InputError>(text));
  };
  refuses({.max_features = 0}, "max_features");
  refuses({.levels = 17}, "levels");
  refuses({.scale_factor = 1}, "scale_factor");
  refuses({.fast_threshold = -1}, "fast_threshold");
  refuses({.mask = DeviceArray(stream, {64, 63})}, "the mask");
  refuses({.pattern = std::vector<OrbTest>(255)}, "255 tests");
  refuses({.pattern = std::vector<OrbTest>(256, {14, 14, 0, 0})}, "reaches further");
}

TEST_P(Orb, MatchesAsWellAsOpenCvOnOxford) {
  PIXMOOR_NEEDS_DATA("oxford");
  const auto detect = [&](const Image& grey) {
    return fetch(stream, orb(stream, upload(stream, grey), {.max_features = 5000}));
  };
  for (const std::string set : {"graf", "boat", "bark", "leuven"}) {
    if (!is_too_slow() || set == "graf") expect_as_good_on_oxford(set, detect, *cv::ORB::create(5000));
  }
}

}  // namespace
}  // namespace pixmoor::testing
