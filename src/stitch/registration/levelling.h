#pragma once

#include <span>
#include <vector>

#include "camera/camera.h"

namespace pixmoor {

/// The direction of gravity in the panorama's frame, if the cameras were held without much roll.
Vector3 down_from_axes(const std::vector<Camera>& cameras);

/// Rotates all cameras together, so that the horizon is level and longitude 0 is the middle of what they see.
/// A full circle is joined where its previews show the least detail; without any, the first camera faces
/// longitude 0. `hints` is empty, or has an entry for each camera.
void level(std::vector<Camera>& cameras, std::span<const ViewHints* const> hints = {});

}  // namespace pixmoor
