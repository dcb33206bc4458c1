#pragma once

#include "estimators/control_points.h"

namespace pixmoor {

/// Finds the rotations of all cameras together, from their intrinsics and the pairs, which must connect them.
/// Returns the weight that each pair ends with: its strength, or far less if the others outvote it.
std::vector<WeightedEdge> average_rotations(std::vector<Camera>& cameras,
                                            std::span<const ControlPoints> pairs);

}  // namespace pixmoor
