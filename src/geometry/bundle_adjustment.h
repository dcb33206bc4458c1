#pragma once

#include <span>
#include <vector>

#include "geometry/ties.h"

namespace pixmoor {

struct BundleOptions {
  /// For each camera, the first camera that has the same focal length, and the same distortion. Cameras that
  /// share one must start with the same value.
  std::vector<int> focal_of;
  std::vector<int> distortion_of;
  /// For each camera, a focal length to lean towards where the matches say little; 0 if unknown.
  std::vector<double> focal_hints;
  /// How firmly focal lengths keep to their hints, and distortions to 0.
  double prior_strength = 0.35;
  /// Errors beyond this many sigmas count for less and less.
  double outlier_sigmas = 2;
  /// It stops when a step gains less than this share of the cost.
  double tolerance = 1e-6;
};

/// Moves all cameras but the first one's rotation to minimise the robust reprojection error, both ways along
/// each link, by Levenberg-Marquardt. Returns the final cost of the ties.
double adjust_bundle(std::vector<Camera>& cameras, std::span<const Ties> links, const BundleOptions& options);

/// A point of one camera as another sees it, and how that moves with: a turn of the first camera about the
/// panorama's x, y and z (the second's is the opposite), the logarithm of each focal length, and each
/// distortion.
struct Transfer {
  static constexpr int unknowns = 7;
  Point pixel;
  std::array<Point, unknowns> derivatives;
};
std::optional<Transfer> transfer(const Camera& from, const Camera& to, Point pixel);

}  // namespace pixmoor
