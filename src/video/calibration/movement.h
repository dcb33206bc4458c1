#pragma once

#include "estimators/match_graph.h"
#include "video/calibration/calibration.h"

namespace pixmoor {

/// Tells cameras that move against each other from a fixed rig. `pairs` has each moment's matches apart.
std::optional<RigCalibration::Movement> find_movement(std::span<const Camera> cameras,
                                                      std::span<const TwoViewGeometry> pairs);

}  // namespace pixmoor
