#pragma once

#include "stitch/photometry/photo_tone.h"
#include "stitch/warp/low_res_warps.h"

namespace pixmoor {

/// Gives the cells of a photo its tone, but for the seams' gains.
void correct_cells(std::span<Cell> cells, const PhotoTone& tone);

}  // namespace pixmoor
