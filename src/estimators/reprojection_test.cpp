#include "estimators/reprojection.h"

#include <gtest/gtest.h>

#include <random>
#include <utility>

#include "estimators/control_points.h"
#include "synthetic/scene.h"

namespace pixmoor::testing {
namespace {

using Two = std::array<Camera, 2>;

struct PairSystem {
  PairSystem(const Two& cameras, std::span<const WeightedMatch> points, const PairUnknowns& chosen,
             double outlier_sigmas)
      : unknowns(chosen.count()), sums(chosen.entry_count()) {
    linearise_pair(cameras[0], cameras[1], points, chosen, outlier_sigmas, sums);
    cost = std::exchange(sums.back(), 0);
  }

  double matrix(int row, int column) const { return sums[PairUnknowns::entry_at(row, column)]; }
  double rhs(int row) const { return matrix(unknowns, row); }

  int unknowns;
  std::vector<double> sums;
  double cost = 0;
};

std::vector<Two> pairs_of_cameras() {
  std::vector<Two> pairs;
  for (const Lens lens : {Lens::rectilinear, Lens::fisheye, Lens::equisolid, Lens::stereographic}) {
    pairs.push_back({{{800, 600, 700, -0.08, rotation_from(10, 5, 3), lens, false, {0.01, 0.02}, {3, 4}},
                      {600, 800, 650, 0.05, rotation_from(35, -8, 20)}}});
  }
  pairs.push_back({{{800, 600, 180, 0, {}, Lens::fisheye},
                    {800, 600, 180, 0, rotation_from(190, 0, 0), Lens::stereographic}}});
  pairs.push_back({{{800, 600, 1000, 0.02, with_determinant_one({{1, 0.2, 1, -0.2, 1, 2, 0.1, 0, 1}}),
                     Lens::rectilinear, true},
                    {800, 600, 1000, 0, with_determinant_one({{1, -0.3, 1.3, 0.3, 1, 2.1, 0, -0.05, 1}}),
                     Lens::rectilinear, true}}});
  return pairs;
}

/// More points than one run holds, and no whole number of vectors.
std::vector<WeightedMatch> points_of(const Two& cameras, double noise_px) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> any(0, 1);
  std::vector<WeightedMatch> points;
  while (points.size() < 75) {
    const Point pixel{800 * any(random), 600 * any(random)};
    if (!cameras[1].sees(cameras[0].ray(pixel))) continue;
    const Point seen = cameras[1].project(cameras[0].ray(pixel)).value();
    points.push_back(
        {{pixel, {seen.x + noise_px * any(random), seen.y - noise_px * any(random)}, 0.5 + any(random)},
         0.5 + any(random)});
  }
  return points;
}

TEST(Reprojection, VectorsFollowTheCameraModel) {
  for (const Two& cameras : pairs_of_cameras()) {
    const auto& [a, b] = cameras;
    const std::vector<WeightedMatch> points = points_of(cameras, 5);
    const std::vector<double> errors = errors_px(a, b, points);
    ASSERT_EQ(errors.size(), points.size());
    std::vector<Point> pixels;
    for (const WeightedMatch& point : points) pixels.push_back(point.match.a);
    const std::vector<Vector3> rays = unit_rays(a, pixels);
    Vector3 mean;
    for (std::size_t i = 0; i < points.size(); ++i) {
      EXPECT_NEAR(errors[i], error_px(a, b, points[i].match), 1e-6);
      EXPECT_LT(length(rays[i] - normalized(a.local_ray(pixels[i]))), 1e-9);
      mean = mean + rays[i] * (1.0 / static_cast<double>(points.size()));
    }
    EXPECT_LT(length(ray_moments(a, b, points).mean_a - mean), 1e-12);
  }
}

TEST(Reprojection, APointBehindACameraCostsMuchAndMovesNothing) {
  const Camera a{800, 600, 700};
  const Camera b{800, 600, 700, 0, rotation_from(180, 0, 0)};
  const std::array points{WeightedMatch{{{400, 300}, {400, 300}}}};
  EXPECT_TRUE(std::isinf(errors_px(a, b, points)[0]));
  const PairSystem system({a, b}, points, {rotation_dof, std::array{Intrinsic::focal}}, 1);
  EXPECT_NEAR(system.cost, 2 * std::log(1e12), 1e-6);
  EXPECT_EQ(system.sums, std::vector<double>(system.sums.size()));
}

// The right-hand side is minus half the cost's gradient. Without errors, the matrix is half its Hessian.
TEST(Reprojection, NormalEquationsAgreeWithFiniteDifferences) {
  using enum Intrinsic;
  constexpr std::array all{focal,  distortion, linear_distortion, cubic_distortion, centre_x, centre_y,
                           tilt_x, tilt_y};
  for (const Two& cameras : pairs_of_cameras()) {
    const PairUnknowns unknowns{cameras[0].is_flat ? homography_dof : rotation_dof, all, 0b100010};
    const auto system_at = [&](std::span<const WeightedMatch> points, int unknown, double step) {
      std::array<double, PairUnknowns::most> steps{};
      steps[unknown] = step;
      Two moved = cameras;
      moved[0].pose = moved_pose(cameras[0], steps);
      for (int i = 0; i < 2 * intrinsic_count; ++i)
        moved[i % 2].set_intrinsic(
            all[i / 2], moved[i % 2].intrinsic(all[i / 2]) + steps[unknowns.index_of(i / 2, i % 2)]);
      return PairSystem(moved, points, unknowns, 2);
    };
    const std::vector<WeightedMatch> noisy = points_of(cameras, 3);
    const std::vector<WeightedMatch> exact = points_of(cameras, 0);
    const PairSystem curvature = system_at(exact, 0, 0);
    for (int i = 0; i < curvature.unknowns; ++i) {
      const double scale = std::sqrt(curvature.matrix(i, i));
      const double step = 1e-3 / scale;
      EXPECT_NEAR(system_at(noisy, 0, 0).rhs(i),
                  (system_at(noisy, i, -step).cost - system_at(noisy, i, step).cost) / (4 * step),
                  1e-4 * scale)
          << i;
      const PairSystem before = system_at(exact, i, -step);
      const PairSystem after = system_at(exact, i, step);
      for (int k = 0; k <= i; ++k) {
        EXPECT_NEAR(curvature.matrix(i, k), (before.rhs(k) - after.rhs(k)) / (2 * step),
                    1e-4 * scale * std::sqrt(curvature.matrix(k, k)))
            << i << ", " << k;
      }
    }
  }
}

}  // namespace
}  // namespace pixmoor::testing
