// Small changes of a camera's pose, for optimisers. A step multiplies the pose from the left.
#pragma once

#include <span>

#include "camera/camera.h"

namespace pixmoor {

/// A rotation changes by turns about the panorama's x, y and z. A homography changes by shifts along x and y,
/// a turn and a scaling, which are a similarity; and by a stretch, a skew and two tilts.
inline constexpr int rotation_dof = 3;
inline constexpr int homography_dof = 8;
inline constexpr int similarity_dof = 4;
inline constexpr int rigid_dof = 3;
inline constexpr int shift_dof = 2;

/// How many of the first steps change no reprojection if all cameras take them (gauge freedom).
inline int gauge_dof(const Camera& camera) { return camera.is_flat ? similarity_dof : rotation_dof; }

/// The pose after a step for each of its degrees of freedom.
inline Matrix3 moved_pose(const Camera& camera, std::span<const double> steps) {
  const auto& s = steps;
  if (!camera.is_flat) return rotation_about({s[0], s[1], s[2]}) * camera.pose;
  return with_determinant_one(
      Matrix3{{1 + s[3] + s[4], s[5] - s[2], s[0], s[5] + s[2], 1 + s[3] - s[4], s[1], s[6], s[7], 1}} *
      camera.pose);
}

}  // namespace pixmoor
