#pragma once

#include <array>

#include "estimators/two_view/model.h"
#include "pixmoor/imgproc.h"

namespace pixmoor {

/// Cameras without distortion that take the points of images a and b to about 1 from the origin, as in
/// Hartley's normalisation. The matches are in random order.
std::array<Intrinsics, 2> conditioning_cameras(MatchSpan matches);

/// Takes one side of each match from pixels to normalised camera coordinates, with the distortion undone.
/// They are NaN where the lens's formula reaches no such pixel.
void unproject(const Intrinsics& camera, MatchList& matches, Vector2 Correspondence::* side);

/// The matrix K, which takes normalised coordinates to pixels.
inline Matrix3 calibration_matrix(const Intrinsics& camera) {
  return {{camera.fx, 0, camera.cx, 0, camera.fy, camera.cy, 0, 0, 1}};
}

}  // namespace pixmoor
