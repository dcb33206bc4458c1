#pragma once

#include "stitch/parallax/seam_points.h"

namespace pixmoor {

/// Measures at the seams' points, and returns the largest steps within the canvas's `window`. It waits.
std::vector<SeamStep> find_worst_steps(const ViewSources& sources, std::span<const WarpMap> maps,
                                       std::span<const SeamPoint> points, const Canvas& grid,
                                       const Canvas& canvas, const Rect& window);

}  // namespace pixmoor
