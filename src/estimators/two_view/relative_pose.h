// The motion between two calibrated cameras. Points are in normalised camera coordinates.
#pragma once

#include <optional>

#include "estimators/two_view/model.h"

namespace pixmoor {

/// A point x in camera a's frame is rotation * x + translation in camera b's.
struct RelativePose {
  Matrix3 rotation;
  Vector3 translation;
};

/// The midpoint of the two rays' closest approach, in camera a's frame, if it is in front of both cameras.
std::optional<Vector3> triangulate(const RelativePose& pose, const Correspondence& match);

struct SupportedPose {
  RelativePose pose;
  int in_front = 0;
};

/// Of an essential matrix's four poses, the one that puts most of these matches in front of both cameras.
SupportedPose choose_pose(const Matrix3& essential, MatchSpan matches);

}  // namespace pixmoor
