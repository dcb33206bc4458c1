#pragma once

#include "stitch/parallax/seam_points.h"
#include "stitch/parallax/uprights.h"

namespace pixmoor {

/// Fits a displacement grid to each photo, so that the shifts at the points vanish and the uprights stay
/// upright. A photo that need not move gets an empty one. Each point is left with the shift that remains.
std::vector<DisplacementGrid> fit_local_warps(std::span<const WarpMap> maps, std::span<SeamPoint> points,
                                              std::span<const Upright> uprights);

/// What the warps add to a point's shift. There may be none.
Eigen::Vector2d shift_by(std::span<const DisplacementGrid> warps, std::span<const WarpMap> maps,
                         const SeamPoint& point);

}  // namespace pixmoor
