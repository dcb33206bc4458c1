#include <gtest/gtest.h>

#include "estimators/flat_scene.h"
#include "pixmoor/names.h"
#include "testing/cameras.h"
#include "testing/matches.h"

namespace pixmoor::testing {
namespace {

Alignment expect_found(const std::vector<Camera>& truth, double degrees = 0.05) {
  Alignment found = align(truth, geometries_among(truth));
  EXPECT_FALSE(found.cameras[0].is_flat);
  EXPECT_EQ(name_of(found.cameras[0].lens), name_of(truth[0].lens));
  EXPECT_LT(worst_rotation_error(found.cameras, truth), degrees);
  EXPECT_LT(worst_focal_error(found.cameras, truth), 0.01);
  return found;
}

TEST(LensSelection, FindsEachFisheyeWithNoHint) {
  for (const Lens lens : {Lens::fisheye, Lens::equisolid, Lens::stereographic}) {
    SCOPED_TRACE(name_of(lens));
    const Alignment found = expect_found(sweep({900, 600, 330, 0, {}, lens, false, {}, {}, 600}, 5, 72));
    EXPECT_TRUE(found.cameras[0].contains({1, 1})) << "the lens is used to its corners";
  }
  expect_found(sweep({1280, 720, 611, 0, {}, Lens::fisheye}, 3, 70));
}

TEST(LensSelection, GivesAPlainLensNoFurtherTerms) {
  for (const int count : {2, 3, 9}) {
    const Camera found = expect_found(sweep({800, 600, 600, -0.04}, count, 40), 0.1).cameras[1];
    EXPECT_EQ(found.centre_offset, Point()) << count;
    EXPECT_EQ(found.odd_distortion[0], 0) << count;
  }
}

TEST(LensSelection, FindsTheCentreOfAShiftLens) {
  for (const auto& [count, shift] : {std::pair(9, Point{0, 150}), {3, {40, -90}}, {9, {6, -4}}}) {
    const Camera lens{800, 600, 650, 0, {}, Lens::rectilinear, false, {}, shift};
    EXPECT_LT(squared_distance(expect_found(sweep(lens, count, 40), 0.1).cameras[1].centre_offset, shift), 1);
  }
}

TEST(LensSelection, FindsTheCentreOfOneCroppedPhoto) {
  for (const int width : {650, 800}) {
    std::vector<Camera> truth = sweep({800, 600, 650}, 6, 30);
    truth[2].width = width;
    truth[2].centre_offset = {-75, 60};
    const Alignment found = expect_found(truth, 0.15);
    EXPECT_LT(squared_distance(found.cameras[2].centre_offset, {-75, 60}), 4) << width;
    EXPECT_LT(squared_distance(found.cameras[3].centre_offset, {}), 4) << width;
  }
}

TEST(LensSelection, FitsMoustacheDistortion) {
  const Camera lens{800, 600, 560, -0.1, {}, Lens::rectilinear, false, {0, 0.08}};
  EXPECT_LT(expect_found(sweep(lens, 8, 45)).rms_px, 0.35);
}

TEST(SceneSelection, ALongPanInCloseFramesTurns) { expect_found(sweep({400, 300, 900}, 26, 10), 0.5); }

TEST(SceneSelection, DistortionDoesNotBendAStrip) {
  for (const double distortion : {-0.05, -0.01, 0.0, 0.01, 0.02}) {
    SCOPED_TRACE(distortion);
    std::vector<Camera> truth;
    for (int i = 0; i < 16; ++i) truth.push_back(flat_camera(0.53 * i, 0, 0, 0, distortion));
    const std::vector<Camera> found = align(truth, geometries_among(truth)).cameras;
    ASSERT_TRUE(found[0].is_flat);
    EXPECT_NEAR(found[0].distortion, distortion, 0.001);
    // Shifts alone explain it, so nothing is turned or scaled at all.
    for (const int i : {0, 1, 3, 4, 6, 7}) EXPECT_NEAR(found[15].pose.values[i], Matrix3().values[i], 1e-9);
    EXPECT_NEAR(found[15].axis().x - found[0].axis().x, 0.53 * 15, 0.004);
  }
}

TEST(SceneSelection, ASharedTiltDoesNotBecomeDrift) {
  for (const double wobble : {0.0, 1.0}) {
    constexpr double focal = 700;
    std::vector<Camera> truth;
    for (int i = 0; i < 16; ++i) {
      truth.push_back(flat_camera(0.5 * i, 0));
      truth[i].pose =
          with_determinant_one(truth[i].pose * Matrix3{{0.7, 0, 0, 0, 0.7, 0, 0, 0, 1}} *
                               rotation_from(12 + wobble * std::sin(2 * i), wobble * std::cos(3 * i), 0) *
                               Matrix3{{1, 0, 0, 0, 1, 0, 0, 0, 0.7}});
    }
    const std::vector<Camera> found = align(truth, geometries_among(truth), focal).cameras;
    ASSERT_TRUE(found[0].is_flat);
    const auto scale = [&](int i) { return scale_of(found[i].pose) / scale_of(truth[i].pose); };
    EXPECT_NEAR(scale(15) / scale(0), 1, 0.02) << wobble;
    EXPECT_NEAR(deviation_from_similarity(found[8].pose)[0], deviation_from_similarity(truth[8].pose)[0],
                0.005);
  }
}

}  // namespace
}  // namespace pixmoor::testing
