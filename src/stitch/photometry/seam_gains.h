#pragma once

#include "stitch/parallax/seam_points.h"
#include "stitch/warp/warp.h"

namespace pixmoor {

/// Smooth gains for each view, with which the colours on the two sides of each seam are equal. They are for
/// encoded values under the tones, raised to `power`. A view that needs none gets an empty grid.
std::vector<GainGrid> fit_seam_gains(std::span<const ImageInfo* const> photos, std::span<const WarpMap> maps,
                                     std::span<const PhotoTone> tones, std::span<const SeamPoint> points,
                                     double power);

}  // namespace pixmoor
