// A drone's gimbal angles as evidence of where its photos point.
#pragma once

#include <optional>
#include <span>

#include "camera/camera.h"

namespace pixmoor {

/// The pose that Metadata::gimbal_degrees describe, in a level frame whose z axis points north.
Matrix3 gimbal_pose(const std::array<double, 3>& degrees);

/// The rotation from that frame to the panorama's. Returns nothing unless every view has angles, and they
/// agree with the cameras.
std::optional<Matrix3> gimbal_frame(std::span<const Camera> cameras, std::span<const ViewHints* const> hints);

}  // namespace pixmoor
