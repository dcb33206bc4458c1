#include "stitch/registration/alignment.h"

#include <gtest/gtest.h>

#include <random>

#include "camera/footprint.h"
#include "estimators/flat_scene.h"
#include "synthetic/scene.h"
#include "testing/cameras.h"

namespace pixmoor::testing {
namespace {

/// Noisy matches between two cameras, a fifth of them wrong.
TwoViewGeometry geometry_between(int a, int b, const Camera& from, const Camera& to) {
  std::mt19937 random(a * 100 + b);
  std::uniform_real_distribution<double> uniform;
  std::normal_distribution<double> noise(0, 0.2);
  TwoViewGeometry geometry{a, b, {}, {}};
  for (int i = 0; i < 600; ++i) {
    const Point pixel{uniform(random) * from.width, uniform(random) * from.height};
    const std::optional<Point> seen = to.project(from.ray(pixel));
    if (!seen || !to.contains(*seen)) continue;
    const Point wrong{uniform(random) * to.width, uniform(random) * to.height};
    geometry.matches.push_back(
        {pixel, i % 5 == 0 ? wrong : Point{seen->x + noise(random), seen->y + noise(random)}, 0.5, 0.5});
  }
  if (const auto overlap =
          verify_overlap(geometry.matches, {from.width, from.height}, {to.width, to.height}, 2.5))
    geometry.inliers = overlap->inliers;
  return geometry;
}

std::vector<TwoViewGeometry> geometries_among(const std::vector<Camera>& cameras) {
  std::vector<TwoViewGeometry> geometries;
  for (int b = 0; b < std::ssize(cameras); ++b) {
    for (int a = 0; a < b; ++a) geometries.push_back(geometry_between(a, b, cameras[a], cameras[b]));
  }
  return geometries;
}

Alignment align(const std::vector<Camera>& truth, const std::vector<TwoViewGeometry>& geometries,
                double focal_prior = 0) {
  std::vector<Camera> priors;
  priors.reserve(truth.size());
  for (const Camera& camera : truth) priors.push_back({camera.width, camera.height, focal_prior});
  return align_cameras({priors, geometries});
}

void expect_recovered(const Alignment& found, const std::vector<Camera>& truth, double degrees) {
  EXPECT_LT(worst_rotation_error(found.cameras, truth), degrees);
  EXPECT_LT(worst_focal_error(found.cameras, truth), 0.005);
  EXPECT_LT(found.rms_px, 0.5);
}

Camera flat_camera(double x, double y, double roll, double tilt = 0) {
  const Matrix3 pose = Matrix3{{1, 0, x, 0, 1, y, 0, 0, 1}} * rotation_from(0, 0, roll) *
                       Matrix3{{1, 0, 0, 0, 1, 0, tilt, 0, 1}};
  return {800, 600, 1000, 0, with_determinant_one(pose), Lens::rectilinear, true};
}

TEST(Alignment, TellsAFlatSceneFromATurningCamera) {
  for (const double tilt : {0.0, 0.03}) {
    std::vector<Camera> truth;
    for (int i = 0; i < 12; ++i) {
      const int row = i / 4;
      truth.push_back(flat_camera(0.55 * (i % 4), 0.4 * row, (row == 1 ? 180 : 0) + 3 * std::sin(i),
                                  tilt * std::cos(3 * i)));
    }
    // A drone's EXIF has a focal length too.
    const Alignment found = align(truth, geometries_among(truth), tilt > 0 ? 600 : 0);
    ASSERT_TRUE(found.cameras[0].is_flat);
    const Point corner{790, 590};
    const Point expected = truth[0].project(truth[11].ray(corner)).value_or(Point());
    EXPECT_LT(std::sqrt(squared_distance(
                  found.cameras[0].project(found.cameras[11].ray(corner)).value_or(Point()), expected)),
              8);
    EXPECT_NEAR(found.cameras[0].pixels_per_unit(), 1000, 20);
    EXPECT_GT(found.cameras[0].pose.values[0], 0.95) << "most photos are upright";
  }
  std::vector<Camera> level_pair(2, {800, 600, 30000});
  level_pair[1].pose = rotation_from(0.7, 0, 0);
  EXPECT_FALSE(align(level_pair, geometries_among(level_pair), 30000).cameras[0].is_flat);
  EXPECT_TRUE(align(level_pair, geometries_among(level_pair)).cameras[0].is_flat);
}

TEST(Alignment, ClosesASphereOfSeveralRows) {
  std::vector<Camera> truth;
  for (const auto& [pitch, count] : {std::pair(0, 10), {38, 8}, {-38, 8}, {75, 3}, {-75, 3}}) {
    std::ranges::copy(sweep({800, 600, 620, -0.03, rotation_from(0, pitch, 0)}, count, 360.0 / count),
                      std::back_inserter(truth));
  }
  expect_recovered(align(truth, geometries_among(truth)), truth, 0.05);
}

TEST(Alignment, ClosesACircleDespiteDistortionOrAWrongPrior) {
  constexpr double stale = 2500;
  for (const auto& [distortion, focal_prior] : {std::pair{0.0, 0.0},
                                                {0, 680},
                                                {0, stale},
                                                {-0.1, 0},
                                                {-0.1, 680},
                                                {-0.03, stale},
                                                {0.06, 0},
                                                {0.06, stale}}) {
    SCOPED_TRACE(::testing::Message() << "distortion " << distortion << ", hint " << focal_prior);
    const std::vector<Camera> truth = sweep({800, 600, 650, distortion}, 10, 36);
    const Alignment found = align(truth, geometries_among(truth), focal_prior);
    expect_recovered(found, truth, 0.05);
    EXPECT_NEAR(found.cameras[0].distortion, distortion, 0.003);
    EXPECT_FALSE(middle_longitude(found.cameras));
  }
}

TEST(Alignment, GivesAZoomedPhotoItsOwnFocalLength) {
  std::vector<Camera> truth = sweep({800, 600, 650}, 4, 25);
  truth[2].focal = 1000;
  expect_recovered(align(truth, geometries_among(truth)), truth, 0.1);
}

TEST(Alignment, IgnoresAFalsePair) {
  const std::vector<Camera> truth = sweep({800, 600, 650}, 5, 25);
  std::vector<TwoViewGeometry> geometries = geometries_among(truth);
  // Repeated windows: the last photo seems to lie 50 degrees from the first, and not 100.
  geometries.push_back(geometry_between(0, 4, truth[0], truth[2]));
  ASSERT_FALSE(geometries.back().inliers.empty());
  expect_recovered(align(truth, geometries), truth, 0.1);
}

}  // namespace
}  // namespace pixmoor::testing
