#pragma once

#include "stitch/parallax/pair_surface.h"

namespace pixmoor {

/// Measures all along the seams, and returns the largest steps within the canvas's `window`. It waits.
std::vector<SeamStep> find_worst_steps(const ViewSources& sources, std::span<const WarpMap> maps,
                                       const Canvas& grid, std::span<const int> labels, const Canvas& canvas,
                                       const Rect& window);

}  // namespace pixmoor
