#pragma once

#include "stitch/parallax/seam_points.h"

namespace pixmoor {

/// A place where detail does not meet across a seam, apart from any canvas.
struct SceneStep {
  Vector3 direction;  ///< In the panorama's frame.
  double angle = 0;   ///< Its size, in radians or in the unit of a flat scene's plane.
};

/// Measures the seams' points, which lie on `grid`. Returns the worst of each stretch, the largest first. It
/// waits.
std::vector<SceneStep> find_worst_steps(const ViewSources& sources, std::span<const WarpMap> maps,
                                        std::span<const SeamPoint> points, const Canvas& grid);

/// The first 20 that lie in the window, in its pixels.
std::vector<SeamStep> steps_within(std::span<const SceneStep> steps, const Canvas& canvas,
                                   const Rect& window);

}  // namespace pixmoor
