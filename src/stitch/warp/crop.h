#pragma once

#include "stitch/warp/low_res_warps.h"

namespace pixmoor {

/// The largest rectangle of true cells in a grid.
Rect largest_rectangle(const std::vector<bool>& cells, int width, int height);

/// The largest rectangle within `limit` that the photos wholly cover, to within a cell of the low-resolution
/// grid at its corners. Throws NoAnswerError if there is none.
Rect largest_covered(const LowResWarps& low_res, std::span<const ImageInfo* const> photos,
                     std::span<const WarpMap> maps, const Canvas& canvas, const Rect& limit);

}  // namespace pixmoor
