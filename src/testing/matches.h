// Matches between cameras that are known.
#pragma once

#include <functional>
#include <random>

#include "estimators/fisheye_rotation.h"
#include "stitch/registration/alignment.h"
#include "synthetic/scene.h"

namespace pixmoor::testing {

/// Noisy matches of some of `tries` points, a fifth of them wrong. `parallax` turns a ray from the first
/// camera's place into that from the second's.
inline TwoViewGeometry geometry_between(int a, int b, const Camera& from, const Camera& to, int tries = 600,
                                        const std::function<Vector3(Vector3)>& parallax = std::identity()) {
  std::mt19937 random(a * 100 + b);
  std::uniform_real_distribution<double> uniform;
  std::normal_distribution<double> noise(0, 0.2);
  TwoViewGeometry geometry{a, b, {}, {}};
  for (int i = 0; i < tries; ++i) {
    const Point pixel{uniform(random) * from.width, uniform(random) * from.height};
    const std::optional<Point> seen = to.project(parallax(from.ray(pixel)));
    if (!from.contains(pixel) || !seen || !to.contains(*seen)) continue;
    const Point wrong{uniform(random) * to.width, uniform(random) * to.height};
    geometry.matches.push_back(
        {pixel, i % 5 == 0 ? wrong : Point{seen->x + noise(random), seen->y + noise(random)}, 0.5, 0.5});
  }
  if (const auto overlap =
          verify_overlap(geometry.matches, {from.width, from.height}, {to.width, to.height}, 2.5))
    geometry.inliers = overlap->inliers;
  if (!is_fisheye(from.lens)) return geometry;
  if (const auto overlap =
          verify_fisheye_overlap(geometry.matches, {from.width, from.height}, {to.width, to.height}, 5))
    geometry.inliers = overlap->inliers;
  return geometry;
}

inline std::vector<TwoViewGeometry> geometries_among(const std::vector<Camera>& cameras) {
  std::vector<TwoViewGeometry> geometries;
  for (int b = 0; b < std::ssize(cameras); ++b) {
    for (int a = 0; a < b; ++a) geometries.push_back(geometry_between(a, b, cameras[a], cameras[b]));
  }
  return geometries;
}

/// It knows only the cameras' sizes, and refers to the geometries.
inline AlignmentProblem problem_of(const std::vector<Camera>& truth,
                                   std::span<const TwoViewGeometry> geometries, double focal_prior = 0) {
  AlignmentProblem problem{{}, geometries};
  for (const Camera& camera : truth) problem.priors.push_back({camera.width, camera.height, focal_prior});
  return problem;
}

inline Alignment align(const std::vector<Camera>& truth, const std::vector<TwoViewGeometry>& geometries,
                       double focal_prior = 0) {
  return align_cameras(problem_of(truth, geometries, focal_prior));
}

/// A photo of 800 x 600 whose middle is at (x, y) thousands of pixels on the plane.
inline Camera flat_camera(double x, double y, double roll = 0, double tilt = 0, double distortion = 0) {
  const Matrix3 pose = Matrix3{{1, 0, x, 0, 1, y, 0, 0, 1}} * rotation_from(0, 0, roll) *
                       Matrix3{{1, 0, 0, 0, 1, 0, tilt, 0, 1}};
  return {800, 600, 1000, distortion, with_determinant_one(pose), Lens::rectilinear, true};
}

}  // namespace pixmoor::testing
