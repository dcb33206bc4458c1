#include "geometry/alignment.h"

#include <gtest/gtest.h>

#include <random>

#include "geometry/bundle_adjustment.h"
#include "geometry/levelling.h"
#include "synthetic/scene.h"
#include "testing/cameras.h"

namespace pixmoor::testing {
namespace {

/// Noisy matches between two cameras, a fifth of them wrong.
Link link_between(int a, int b, const Camera& from, const Camera& to) {
  std::mt19937 random(a * 100 + b);
  std::uniform_real_distribution<double> share;
  std::normal_distribution<double> noise(0, 0.2);
  Link link{a, b, {}, {}};
  for (int i = 0; i < 600; ++i) {
    const Point pixel{share(random) * from.width, share(random) * from.height};
    const std::optional<Point> seen = to.project(from.ray(pixel));
    if (!seen || !to.contains(*seen)) continue;
    const Point wrong{share(random) * to.width, share(random) * to.height};
    link.matches.push_back(
        {pixel, i % 5 == 0 ? wrong : Point{seen->x + noise(random), seen->y + noise(random)}, 0.5, 0.5});
  }
  if (const auto overlap = verify_overlap(link.matches, from, to, 2.5)) link.inliers = overlap->inliers;
  return link;
}

std::vector<Link> links_among(const std::vector<Camera>& cameras) {
  std::vector<Link> links;
  for (int b = 0; b < std::ssize(cameras); ++b) {
    for (int a = 0; a < b; ++a) links.push_back(link_between(a, b, cameras[a], cameras[b]));
  }
  return links;
}

Alignment align(const std::vector<Camera>& truth, const std::vector<Link>& links, double hint = 0) {
  std::vector<Camera> hinted;
  hinted.reserve(truth.size());
  for (const Camera& camera : truth) hinted.push_back({camera.width, camera.height, hint});
  return align_cameras(hinted, links);
}

void expect_recovered(const Alignment& found, const std::vector<Camera>& truth, double degrees) {
  EXPECT_LT(worst_rotation_error(found.cameras, truth), degrees);
  EXPECT_LT(worst_focal_error(found.cameras, truth), 0.005);
  EXPECT_LT(found.rms_px, 0.5);
}

TEST(BundleAdjustment, JacobiansAgreeWithFiniteDifferences) {
  const Camera from{800, 600, 700, -0.08, rotation_from(10, 5, 3)};
  const Camera to{600, 800, 650, 0.05, rotation_from(35, -8, 20)};
  const Point pixel{700, 420};
  const Transfer analytic = transfer(from, to, pixel).value_or(Transfer());
  for (int unknown = 0; unknown < Transfer::unknowns; ++unknown) {
    const auto moved_by = [&](double step) {
      std::array<double, Transfer::unknowns> steps{};
      steps[unknown] = step;
      const Camera a{800, 600, from.focal * std::exp(steps[3]), from.distortion + steps[5],
                     rotation_about({steps[0], steps[1], steps[2]}) * from.rotation};
      const Camera b{600, 800, to.focal * std::exp(steps[4]), to.distortion + steps[6], to.rotation};
      return b.project(a.ray(pixel)).value_or(Point());
    };
    EXPECT_NEAR(analytic.derivatives[unknown].x, (moved_by(1e-6).x - moved_by(-1e-6).x) / 2e-6, 1e-3)
        << unknown;
    EXPECT_NEAR(analytic.derivatives[unknown].y, (moved_by(1e-6).y - moved_by(-1e-6).y) / 2e-6, 1e-3)
        << unknown;
    EXPECT_LT(squared_distance(analytic.pixel, moved_by(0)), 1e-12);
  }
}

TEST(Alignment, ClosesACircleDespiteDistortionOrAWrongHint) {
  constexpr double stale = 2500;
  for (const auto& [distortion, hint] : {std::pair{0.0, 0.0},
                                         {0, 680},
                                         {0, stale},
                                         {-0.1, 0},
                                         {-0.1, 680},
                                         {-0.03, stale},
                                         {0.06, 0},
                                         {0.06, stale}}) {
    SCOPED_TRACE(::testing::Message() << "distortion " << distortion << ", hint " << hint);
    const std::vector<Camera> truth = sweep({800, 600, 650, distortion}, 10, 36);
    const Alignment found = align(truth, links_among(truth), hint);
    expect_recovered(found, truth, 0.05);
    EXPECT_NEAR(found.cameras[0].distortion, distortion, 0.003);
    EXPECT_FALSE(middle_longitude(found.cameras));
  }
}

TEST(Alignment, GivesAZoomedPhotoItsOwnFocalLength) {
  std::vector<Camera> truth = sweep({800, 600, 650}, 4, 25);
  truth[2].focal = 1000;
  expect_recovered(align(truth, links_among(truth)), truth, 0.1);
}

TEST(Alignment, IgnoresAFalseLink) {
  const std::vector<Camera> truth = sweep({800, 600, 650}, 5, 25);
  std::vector<Link> links = links_among(truth);
  // Repeated windows: the last photo seems to lie 50 degrees from the first, and not 100.
  links.push_back(link_between(0, 4, truth[0], truth[2]));
  ASSERT_FALSE(links.back().inliers.empty());
  expect_recovered(align(truth, links), truth, 0.1);
}

double tilt_after_levelling(const std::vector<Camera>& truth) {
  std::vector<Camera> cameras = truth;
  for (Camera& camera : cameras) camera.rotation = rotation_from(130, 40, -70) * camera.rotation;
  level(cameras);
  return std::acos(std::min(1.0, frame_change(cameras, truth).values[4])) * 180 / pi;
}

TEST(Levelling, FindsTheHorizonOfRowsAndColumns) {
  EXPECT_LT(tilt_after_levelling(sweep({800, 600, 650, 0, rotation_from(0, 20, 0)}, 5, 30)), 1.5);
  EXPECT_LT(tilt_after_levelling(sweep({800, 600, 650, 0, rotation_from(0, -35, 0)}, 10, 36)), 0.5);

  std::vector<Camera> column(4, {800, 600, 650});
  for (int i = 0; i < 4; ++i) column[i].rotation = rotation_from(0, 25 * i - 37.5, i % 2 == 0 ? 0.5 : -0.5);
  EXPECT_LT(tilt_after_levelling(column), 1.5);
}

TEST(Levelling, AllowsForAPhotoOnItsSide) {
  std::vector<Camera> cameras = sweep({800, 600, 650}, 4, 30);
  cameras[1].rotation = cameras[1].rotation * rotation_from(0, 0, 90);
  EXPECT_LT(tilt_after_levelling(cameras), 1.5);
}

TEST(Levelling, CentresThePanorama) {
  std::vector<Camera> cameras = sweep({800, 600, 650}, 7, 40);
  level(cameras);
  EXPECT_NEAR(footprint_of(cameras.front()).west, -footprint_of(cameras.back()).east, 1e-9);
}

}  // namespace
}  // namespace pixmoor::testing
