#include "estimators/bundle_adjustment.h"

#include <gtest/gtest.h>

#include <random>

#include "synthetic/scene.h"
#include "testing/cameras.h"

namespace pixmoor::testing {
namespace {

TEST(NormalEquations, ABandGivesWhatAFullMatrixDoes) {
  constexpr int size = 40;
  std::mt19937 random(1);
  std::uniform_real_distribution<double> any(-1, 1);
  std::vector<int> first_columns;
  for (int row = 0; row < size; ++row)
    first_columns.push_back(row == size - 1 ? 0 : std::max(0, row - static_cast<int>(random() % 6)));
  NormalEquations equations(first_columns);
  std::vector<double> truth;
  for (int row = 0; row < size; ++row) {
    truth.push_back(any(random));
    for (int column = first_columns[row]; column <= row; ++column) {
      const double value = equations.at(row, column) = column == row ? 50 : any(random);
      equations.rhs[row] += value * truth[column];
      if (column != row) equations.rhs[column] += value * truth[row];
    }
  }
  const std::vector<double> solution = equations.solve().value_or(std::vector<double>(size));
  for (int i = 0; i < size; ++i) EXPECT_NEAR(solution[i], truth[i], 1e-12);
  equations.at(7, 7) = -1;
  EXPECT_FALSE(equations.solve());
}

TEST(LevenbergMarquardt, FollowsRosenbrocksValleyAndCountsItsSteps) {
  const auto linearise = [](Point at) {
    const double first = 10 * (at.y - at.x * at.x);
    const double second = 1 - at.x;
    Linearisation system{NormalEquations(2), first * first + second * second};
    system.equations.at(0, 0) = 400 * at.x * at.x + 1;
    system.equations.at(1, 0) = -200 * at.x;
    system.equations.at(1, 1) = 100;
    system.equations.rhs = {20 * at.x * first + second, -10 * first};
    return system;
  };
  const auto add = [](Point from, std::span<const double> step) {
    return Point{from.x + step[0], from.y + step[1]};
  };
  Point point{-1.2, 1};
  const LmSummary summary =
      levenberg_marquardt(point, linearise, add, {.max_iterations = 200, .sufficient_cost = 1e-20});
  EXPECT_LT(squared_distance(point, {1, 1}), 1e-16);
  EXPECT_NEAR(summary.initial_cost, 24.2, 1e-12);
  EXPECT_LE(summary.final_cost, 1e-20);
  point = {-1.2, 1};
  EXPECT_EQ(levenberg_marquardt(point, linearise, add, {.max_iterations = 3}).iterations, 3);
}

/// Exact control points on a grid over every overlap.
std::vector<ControlPoints> points_among(const std::vector<Camera>& cameras) {
  std::vector<ControlPoints> pairs;
  for (int b = 0; b < std::ssize(cameras); ++b) {
    for (int a = 0; a < b; ++a) {
      ControlPoints pair{a, b, {}};
      for (int i = 0; i < 400; ++i) {
        const auto [row, column] = std::div(i, 20);
        const Point pixel{column * cameras[a].width / 20.0, row * cameras[a].height / 20.0};
        const Vector3 ray = cameras[a].ray(pixel);
        if (cameras[a].contains(pixel) && cameras[b].sees(ray))
          pair.points.push_back({{pixel, cameras[b].project(ray).value(), 0.1}});
      }
      if (!pair.points.empty()) pairs.push_back(std::move(pair));
    }
  }
  return pairs;
}

TEST(BundleAdjustment, RefinesWhatItsMaskAllowsAndSharesWhatItIsTold) {
  const Camera lens{800, 600, 620, -0.04, {}, Lens::rectilinear, false, {0.01, 0.005}, {9, -6}};
  std::vector<Camera> truth = sweep(lens, 9, 40);
  truth.push_back(lens);
  truth.back().pose = rotation_from(20, 25, 80);
  std::vector<Camera> start;
  for (const Camera& camera : truth) start.push_back({800, 600, 600, 0, camera.pose});
  const std::vector<int> all_one(truth.size());
  const auto refined = [&](RefineMask mask) {
    std::vector<Camera> cameras = start;
    adjust_bundle(cameras, points_among(truth),
                  {.refine = mask, .shared = {all_one, all_one, all_one}, .outlier_sigmas = 100});
    return cameras;
  };
  const std::vector<Camera> whole = refined({true, true, true, true});
  EXPECT_LT(worst_rotation_error(whole, truth), 0.005);
  EXPECT_NEAR(whole[3].focal, 620, 0.1);
  EXPECT_NEAR(whole[3].odd_distortion[0], 0.01, 1e-3);
  EXPECT_LT(squared_distance(whole[3].centre_offset, lens.centre_offset), 0.01);
  EXPECT_EQ(whole[3].distortion, whole[7].distortion);
  EXPECT_EQ(whole[0].pose.values, start[0].pose.values);

  const Camera partly = refined({false, true, false, false})[3];
  EXPECT_EQ(partly.focal, 600);
  EXPECT_EQ(partly.centre_offset, Point());
  EXPECT_NE(partly.distortion, 0);
}

TEST(BundleAdjustment, JoinsFisheyesThatOverlapOnlyPastARightAngle) {
  std::vector<Camera> truth(2, {600, 600, 170, 0, {}, Lens::equisolid, false, {}, {}, 290});
  truth[1].pose = rotation_from(178, 1, 2);
  std::vector<Camera> cameras = truth;
  cameras[1].pose = rotation_from(180, 0, 0);
  cameras[0].focal = cameras[1].focal = 174;
  adjust_bundle(cameras, points_among(truth),
                {.refine = {true, false, false, false}, .shared = {{0, 0}}, .outlier_sigmas = 100});
  EXPECT_LT(worst_rotation_error(cameras, truth), 1e-3);
  EXPECT_NEAR(cameras[1].focal, 170, 0.01);
}

}  // namespace
}  // namespace pixmoor::testing
