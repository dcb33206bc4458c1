#include "base/median.h"
#include "stitch/brackets/merge.h"
#include "stitch/warp/canvas.h"
#include "testing/cameras.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/exposures.h"
#include "testing/images.h"
#include "testing/panoramas.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(Brackets);

const Camera lens{320, 240, 280};

struct Shoot {
  /// The camera shakes by about `shake` degrees between the frames.
  Shoot(const Light& light, int headings, const std::vector<double>& stops, Shot shot, double shake) {
    for (const Camera& heading : sweep(lens, headings, 32)) {
      for (const double exposure : stops) {
        const auto n = static_cast<double>(cameras.size());
        Camera& camera = cameras.emplace_back(heading);
        camera.pose = camera.pose * rotation_from(shake * std::sin(2 * n), shake * std::cos(3 * n),
                                                  shake * std::sin(5 * n));
        shot.stops = exposure;
        photos.push_back(photograph(light, camera, shot));
      }
    }
  }

  std::vector<Camera> cameras;
  std::vector<Photo> photos;
};

/// The sky is up to that many stops brighter than the town was painted, and the ground as many darker.
Light graded_town(double stops) {
  return town_light(
      [stops](Vector3 direction) { return -stops * std::clamp(direction.y / 0.35, -1.0, 1.0); });
}

/// For each stop of the true green from the darkest, the median ratio to it of a linear panorama's.
std::vector<double> ratios_by_stop(Stream& stream, const Panorama& panorama, const Shoot& shoot,
                                   const Light& light) {
  const Image image = to_host(stream, convert(stream, panorama.image, ElementType::f32));
  const std::vector<Camera> found = cameras_of(panorama);
  const Canvas canvas = plan_canvas(found, {});
  const Matrix3 to_truth = frame_change(found, shoot.cameras) * canvas.orientation;
  std::map<int, std::vector<double>> ratios;
  for (int y = 0; y < image.height(); y += 2) {
    for (int x = 0; x < image.width(); x += 2) {
      const double truth = light(to_truth * canvas.direction(x, y)).y;
      if (element(image, x, y, 3) > 0 && truth > 0)
        ratios[static_cast<int>(std::floor(std::log2(truth)))].push_back(element(image, x, y, 1) / truth);
    }
  }
  std::vector<double> medians;
  for (auto& [stop, own] : ratios) {
    if (own.size() > 150) medians.push_back(median_of(own));
  }
  return medians;
}

TEST_P(Brackets, HandHeldStacksGiveTheLightOfTwelveStops) {
  if (is_too_slow()) GTEST_SKIP() << "slow in software";
  const Light light = graded_town(5.5);
  for (const Shot& shot : {Shot{.noise = 1}, {.contrast = 0.5, .noise = 1, .has_exif = true}}) {
    const Shoot shoot(light, 3, {0, -6, -3, 3, 6}, shot, 0.6);
    const StitchResult result = stitch(stream, shoot.photos, {.alpha = true, .rendering = {.linear = true}});
    const Panorama& panorama = result.panoramas[0];
    ASSERT_EQ(panorama.photos.size(), 15U);
    EXPECT_EQ(panorama.brackets,
              (std::vector<std::vector<int>>{{1, 2, 0, 3, 4}, {6, 7, 5, 8, 9}, {11, 12, 10, 13, 14}}));
    const std::vector<Camera> found = cameras_of(panorama);
    for (int first = 0; first < 15; first += 5)
      EXPECT_LT(worst_rotation_error({&found[first], &found[first] + 5},
                                     {&shoot.cameras[first], &shoot.cameras[first] + 5}),
                0.2);
    EXPECT_NEAR(std::log2(panorama.exposures[2].gain[1] / panorama.exposures[3].gain[1]), 6, 0.05);
    const std::vector<double> ratios = ratios_by_stop(stream, panorama, shoot, light);
    EXPECT_GE(ratios.size(), 12U);
    EXPECT_LT(std::ranges::max(ratios) / std::ranges::min(ratios), 1.03 / 0.97);
    std::cout << ratios.size() << " stops within "
              << 50 * (std::ranges::max(ratios) / std::ranges::min(ratios) - 1) << "%\n";
  }
}

TEST_P(Brackets, OneStackThatFitsItsMiddleExposureLooksLikeThatWithLessNoise) {
  const Light light = town_light([](Vector3) { return -0.3; });
  const Shoot shoot(light, 1, {-2, 0, 2}, {.contrast = 0.5, .noise = 3}, 1);
  const Image image = to_host(stream, stitch(stream, shoot.photos).panoramas[0].image);
  const Image clean = photograph(light, shoot.cameras[1], {.contrast = 0.5}).image;
  ASSERT_EQ(image.shape(), clean.shape());
  EXPECT_GT(psnr(blurred(image, 1), blurred(clean, 1)), 44);
  EXPECT_GT(psnr(image, clean), psnr(shoot.photos[1].image, clean));
}

TEST_P(Brackets, BothEndsOfAWideRangeKeepTheirDetail) {
  const Shoot shoot(graded_town(3), 1, {-3, 0, 3}, {}, 0);
  // The mean step of green between neighbours, in a band of rows.
  const auto detail = [](const Image& image, int top) {
    double sum = 0;
    for (int i = 0; i < 40 * 300; ++i)
      sum +=
          std::abs(element(image, i % 300, top + i / 300, 1) - element(image, i % 300 + 3, top + i / 300, 1));
    return sum;
  };
  const Image image = to_host(stream, stitch(stream, shoot.photos).panoramas[0].image);
  EXPECT_GT(detail(image, 5), 0.6 * detail(shoot.photos[0].image, 5));
  EXPECT_GT(detail(image, 195), 0.9 * detail(shoot.photos[1].image, 195));
  EXPECT_LT(count_pixels(image, [](const std::uint8_t* pixel) { return pixel[1] > 250; }), 320 * 240 / 100);
}

TEST_P(Brackets, WhatMovesIsShownOnceWhereTheMiddleFrameHasIt) {
  const Light town = town_light([](Vector3) { return -0.3; });
  std::vector<Photo> photos;
  for (const double stops : {-2, 0, 2}) {
    const Light light = [&](Vector3 direction) {
      const bool is_ball =
          squared_distance(lens.project(direction).value_or(Point()), {160 + 25 * stops, 150}) < 15 * 15;
      return is_ball ? Vector3{0.2, 0.01, 0.2} : town(direction);
    };
    photos.push_back(photograph(light, lens, {.stops = stops, .noise = 1}));
  }
  const Image image =
      to_host(stream, stitch(stream, photos, {.exposure = ExposureMode::global}).panoramas[0].image);
  const Image plain = photograph(town, lens).image;
  for (int x = 80; x < 240; ++x) {
    const auto magenta = [&](const Image& of) {
      return std::min(element(of, x, 150, 0), element(of, x, 150, 2)) - element(of, x, 150, 1);
    };
    ASSERT_TRUE(std::abs(x - 160) > 12 || magenta(image) > 85) << x;
    ASSERT_TRUE(std::abs(x - 160) < 18 || magenta(image) < magenta(plain) + 12) << x;
  }
}

TEST_P(Brackets, AFaceThatMovedALittleComesWholeFromTheMiddleFrame) {
  const auto shot = [](double stops) {
    const Light light = [stops, town = town_light([](Vector3) { return -0.3; })](Vector3 direction) {
      const Point place = lens.project(direction).value_or(Point());
      const double features = std::sin((place.x + 2 * stops) / 4) * std::sin(place.y / 5);
      return squared_distance(place, {160, 120}) < 45 * 45 ? Vector3{0.06, 0.04, 0.03} * (1 + 0.4 * features)
                                                           : town(direction);
    };
    return photograph(light, lens, {.stops = stops});
  };
  const Image image = to_host(stream, stitch(stream, {shot(-2), shot(0), shot(2)}).panoramas[0].image);
  const Image middle = shot(0).image;
  for (int i = 0; i < 50 * 50; ++i)
    ASSERT_NEAR(element(image, 135 + i % 50, 95 + i / 50, 0), element(middle, 135 + i % 50, 95 + i / 50, 0),
                2)
        << i;
}

TEST_P(Brackets, TwoNoisyFramesFarApartKeepEveryTone) {
  const Light light = graded_town(1.5);
  const Shoot shoot(light, 1, {-3.5, 1.5}, {.noise = 2}, 0);
  const Image image = to_host(
      stream,
      convert(stream, stitch(stream, shoot.photos, {.rendering = {.linear = true}}).panoramas[0].image,
              ElementType::f32));
  std::map<int, std::vector<double>> ratios;
  for (int i = 0; i < 320 * 240; ++i) {
    const auto [y, x] = std::div(i, 320);
    const double truth = light(shoot.cameras[0].ray({1.0 * x, 1.0 * y})).y;
    ratios[static_cast<int>(std::floor(std::log2(truth + 1e-9)))].push_back(element(image, x, y, 1) / truth);
  }
  for (int stop = -4; stop <= 0; ++stop)
    EXPECT_NEAR(median_of(ratios[stop]) / median_of(ratios[-2]), 1, 0.1) << stop;
}

TEST_P(Brackets, ABurntSkyGetsNoGreyEdgeWhereTheDarkFrameHasMovedAway) {
  const Light light = [town = town_light()](Vector3 direction) {
    return direction.y < -0.25 * direction.z ? Vector3{3, 3, 3} : town(direction);
  };
  Camera turned = lens;
  turned.pose = rotation_from(3, 0, 0);
  const std::vector photos{photograph(light, turned, {.stops = -2}), photograph(light, lens),
                           photograph(light, lens, {.stops = 2})};
  const Image image = to_host(stream, stitch(stream, photos).panoramas[0].image);
  EXPECT_NEAR(element(image, 3, 15, 1), element(image, 160, 15, 1), 3);
}

TEST_P(Brackets, FloatFramesThatClipAreKnownToDoSo) {
  const Light light = graded_town(2);
  std::vector<Photo> photos;
  for (const double exposure : {0.2, 1.0, 5.0}) {
    photos.push_back({make_image({320, 240, 3, ElementType::f32}, [&](int x, int y, int c) {
      const Vector3 seen = light(lens.ray({1.0 * x, 1.0 * y}));
      return std::min(1.0, exposure * std::array{seen.x, seen.y, seen.z}[c]);
    })});
  }
  const Image image = to_host(
      stream, convert(stream, stitch(stream, photos, {.rendering = {.linear = true}}).panoramas[0].image,
                      ElementType::f32));
  for (int x = 10; x < 320; x += 50)
    EXPECT_NEAR(element(image, x, 5, 2) / element(photos[0].image, x, 5, 2), 5, 0.15) << x;
}

TEST_P(Brackets, NeitherTheOrderNorAProjectNorLittleMemoryChangesAByte) {
  Shoot shoot(graded_town(2), 2, {-2, 0, 2}, {.noise = 1}, 0.4);
  Stitcher stitcher(stream, shoot.photos);
  const Layout layout = stitcher.complete(stitcher.align().layouts[0]);
  const Image image = to_host(stream, stitcher.render(layout).image);
  const ScratchFolder folder;
  Project{{layout}, {}}.save(folder.path / "p.json");
  const Layout loaded = Project::load(folder.path / "p.json").layouts[0];
  EXPECT_EQ(
      max_difference(
          to_host(stream, Stitcher(stream, shoot.photos, {.max_memory_bytes = 6 << 20}).render(loaded).image),
          image),
      0);
  if (is_too_slow()) return;
  std::ranges::reverse(shoot.photos);
  EXPECT_LE(max_difference(to_host(stream, stitch(stream, shoot.photos).panoramas[0].image), image), 1);
}

TEST_P(Brackets, AFrameThatIsAllWhiteJoinsTheStackOfItsRun) {
  if (is_too_slow()) GTEST_SKIP() << "slow in software";
  Shoot shoot(town_light(), 2, {-2, 0, 2}, {}, 0.3);
  shoot.photos[5].image = flat_image({320, 240, 3}, 255);
  const StitchResult result = stitch(stream, shoot.photos);
  EXPECT_TRUE(result.left_out.empty());
  EXPECT_EQ(result.panoramas[0].brackets, (std::vector<std::vector<int>>{{0, 1, 2}, {3, 4, 5}}));
}

TEST_P(Brackets, PhotosOfOtherViewsAreNone) {
  std::vector<Photo> photos;
  for (const Camera& camera : sweep(lens, 3, 18))
    photos.push_back(photograph(town_light(), camera, {.stops = -1.0 * static_cast<double>(photos.size())}));
  EXPECT_TRUE(Stitcher(stream, photos).match().stacked_on.empty());
}

TEST_P(Brackets, NorIsAPhotoThatNearlyRepeatsAnotherOrARetakeAmongSinglePhotos) {
  // Tilting up brings in more of the bright sky, at the same exposure.
  Camera tilted = lens;
  tilted.pose = rotation_from(0, 5, 0);
  EXPECT_TRUE(Stitcher(stream, {photograph(graded_town(3), lens, {.stops = -3}),
                                photograph(graded_town(3), tilted, {.stops = -3})})
                  .match()
                  .stacked_on.empty());
  if (is_too_slow()) return;
  Shoot shoot(town_light(), 5, {-1}, {}, 0);
  shoot.photos.push_back(photograph(town_light(), shoot.cameras[2], {.stops = -0.2}));
  EXPECT_TRUE(Stitcher(stream, shoot.photos).match().stacked_on.empty());
}

TEST_P(Brackets, TheMergeGivesTheLightThatAnyFrameHasUnclipped) {
  const auto light = [](int x, int y, int c) {
    return std::exp2((x - 30) / 4.0) * (1 - 0.1 * c) * (1 + 0.01 * y);
  };
  for (const ElementType type : {ElementType::u8, ElementType::u16}) {
    const double white = full_scale(type);
    std::vector<MergedFrame> frames;
    for (const double exposure : {1.0, 0.125, 8.0}) {
      // The darkest frame lies a row lower.
      const int shift = exposure < 1 ? 1 : 0;
      const Image image = make_image({41, 13, 3, type}, [&](int x, int y, int c) {
        return white * std::min(1.0, std::sqrt(exposure * light(x, y - shift, c)));
      });
      const Curve curve([&](double value) { return value * value / exposure; });
      frames.push_back(
          {{upload_padded(image), {}}, {2, 2, std::vector(4, Point{0, 1.0 * shift})}, {curve, curve, curve}});
    }
    const Image merged = to_host(stream, merge_frames(stream, frames, white, {4, 8}));
    for (int i = 0; i < 41 * 12 * 3; ++i) {
      const auto [y, x] = std::div(i / 3, 41);
      ASSERT_NEAR(8 * std::pow(element(merged, x, y, i % 3) / 65535, 4) / light(x, y, i % 3), 1,
                  type == ElementType::u8 ? 0.025 : 0.002)
          << x;
    }
  }
  const std::vector<MergedFrame> empty(2, {{DeviceArray(stream, {0, 5, 3}), {}}, {}, {}});
  EXPECT_TRUE(merge_frames(stream, empty, 255, {4, 8}).shape().empty());
}

}  // namespace
}  // namespace pixmoor::testing
