#pragma once

#include "stitch/parallax/seam_points.h"
#include "stitch/warp/warp.h"

namespace pixmoor {

/// The tones' grids times the smooth gains, raised to `power`, with which the colours on the two sides of
/// each seam are equal.
std::vector<GainGrid> fit_seam_gains(std::span<const ImageInfo* const> photos, std::span<const WarpMap> maps,
                                     std::span<const PhotoTone> tones, std::span<const SeamPoint> points,
                                     double power);

}  // namespace pixmoor
