#pragma once

#include "estimators/control_points.h"

namespace pixmoor {

struct FisheyeRotation {
  std::vector<Camera> cameras;  ///< The two, with their focal lengths, distortion and rotations.
  std::vector<int> inliers;     ///< Indices of the matches, in ascending order.
};

/// Geometric verification for two fisheyes of unknown focal length, between which no homography holds. Each
/// camera gives its size, its centre and any image circle. `threshold` is in pixels of photo b.
std::optional<FisheyeRotation> verify_fisheye_overlap(std::span<const Correspondence> matches,
                                                      const Camera& a, const Camera& b, double threshold);

/// The focal length at which a fisheye's picture reaches this angle from its axis: at its image circle, or
/// else at its corners.
double focal_reaching(const Camera& camera, double angle);

}  // namespace pixmoor
