#include "stitch/registration/alignment.h"

#include <gtest/gtest.h>

#include <numeric>

#include "camera/footprint.h"
#include "estimators/flat_scene.h"
#include "synthetic/scene.h"
#include "testing/cameras.h"
#include "testing/matches.h"

namespace pixmoor::testing {
namespace {

void expect_recovered(const Alignment& found, const std::vector<Camera>& truth, double degrees) {
  EXPECT_LT(worst_rotation_error(found.cameras, truth), degrees);
  EXPECT_LT(worst_focal_error(found.cameras, truth), 0.005);
  EXPECT_LT(found.rms_px, 0.5);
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

TEST(Alignment, TwoWeakPairsOutvoteAStrongFalseOne) {
  const std::vector<Camera> truth = sweep({800, 600, 650}, 6, 17);
  std::vector<TwoViewGeometry> geometries = geometries_among(truth);
  TwoViewGeometry repeated = geometry_between(0, 5, truth[0], truth[1], 1200);
  ASSERT_GT(repeated.strength(), std::ranges::max(geometries, {}, &TwoViewGeometry::strength).strength());
  geometries.push_back(std::move(repeated));
  expect_recovered(align(truth, geometries), truth, 0.1);
}

/// A ring, and a row below it whose cameras wander, over a ground that is near.
std::vector<TwoViewGeometry> geometries_over_ground(const std::vector<Camera>& cameras, double wander) {
  std::mt19937 random(5);
  std::normal_distribution<double> any(0, wander);
  std::vector<Vector3> places;
  for (std::size_t i = 0; i < cameras.size(); ++i) places.push_back({any(random), any(random), any(random)});
  std::vector<TwoViewGeometry> geometries;
  for (int b = 0; b < std::ssize(cameras); ++b) {
    for (int a = 0; a < b; ++a) {
      geometries.push_back(geometry_between(a, b, cameras[a], cameras[b], 600, [&](Vector3 ray) {
        return ray + (places[a] - places[b]) * std::max(ray.y, 0.0);
      }));
    }
  }
  return geometries;
}

std::vector<Camera> three_rows() {
  std::vector<Camera> cameras;
  for (const double pitch : {0, -30, -60})
    std::ranges::copy(sweep({800, 600, 520, 0, rotation_from(0, pitch, 0)}, 7, 360.0 / 7),
                      std::back_inserter(cameras));
  return cameras;
}

TEST(Alignment, GivesOneAnswerInAnyOrderDespiteParallaxAndAFalsePair) {
  const std::vector<Camera> truth = three_rows();
  std::vector<TwoViewGeometry> geometries = geometries_over_ground(truth, 0.05);
  geometries.push_back(geometry_between(0, 3, truth[0], truth[1]));
  const std::vector<Camera> first = align(truth, geometries).cameras;
  std::vector<int> places(truth.size());
  std::iota(places.begin(), places.end(), 0);
  std::mt19937 random(1);
  for (int round = 0; round < 4; ++round) {
    std::ranges::shuffle(places, random);
    std::vector<TwoViewGeometry> shuffled = geometries;
    for (TwoViewGeometry& pair : shuffled)
      std::tie(pair.a, pair.b) = std::pair(places[pair.a], places[pair.b]);
    std::ranges::shuffle(shuffled, random);
    const std::vector<Camera> found = align(truth, shuffled).cameras;
    std::vector<Camera> in_order;
    for (const int place : places) in_order.push_back(found[place]);
    EXPECT_LT(worst_rotation_error(in_order, first), 0.05) << round;
  }
}

TEST(Alignment, KeepsTheHorizonWholeAboveAGroundWithParallax) {
  const std::vector<Camera> truth = three_rows();
  const Alignment found = align(truth, geometries_over_ground(truth, 0.008));
  double worst = 0;
  for (int degrees = 0; degrees < 360; ++degrees) {
    const Vector3 horizon = rotation_from(degrees, 0, 0).column(2);
    std::vector<double> latitudes;
    for (std::size_t i = 0; i < truth.size(); ++i) {
      if (truth[i].sees(horizon))
        latitudes.push_back(latitude_of(found.cameras[i].ray(truth[i].project(horizon).value())));
    }
    worst = std::max(worst, 520 * (std::ranges::max(latitudes) - std::ranges::min(latitudes)));
  }
  EXPECT_LT(worst, 3) << "with equal weights it is twice that";
}

TEST(Alignment, ASweepAtArmsLengthTurnsAndKeepsItsRoll) {
  const std::vector<Camera> truth = sweep({1200, 900, 1400, 0, rotation_from(-42, -9, 0)}, 4, 28);
  for (const double arm : {0.3, 0.4, 0.55}) {
    std::vector<TwoViewGeometry> geometries;
    for (int a = 0; a < 3; ++a) {
      const Vector3 from = truth[a].axis() * arm;
      geometries.push_back(geometry_between(a, a + 1, truth[a], truth[a + 1], 1200, [&](Vector3 ray) {
        const double to_ground_or_wall =
            std::min((1.6 - from.y) / std::max(ray.y, 1e-9), (11 - from.z) / ray.z);
        return from + ray * to_ground_or_wall - truth[a + 1].axis() * arm;
      }));
    }
    const std::vector<Camera> found = align(truth, geometries).cameras;
    ASSERT_FALSE(found[0].is_flat) << arm;
    for (int i = 0; i < 4; ++i)
      EXPECT_NEAR(found[i].pose.values[3], truth[i].pose.values[3], radians(1.5)) << arm;
  }
}

}  // namespace
}  // namespace pixmoor::testing
