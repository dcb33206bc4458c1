#pragma once

#include "stitch/warp/low_res_warps.h"

namespace pixmoor {

/// Places that two photos both show unclipped.
struct OverlapSamples {
  int a;
  int b;
  std::vector<std::pair<Cell, Cell>> cells;
  double cells_per_sample = 1;  ///< How many cells of the overlap each sample stands for.
};

/// Up to about `count` samples of each overlap that has any. A crowded photo is paired with key views only.
std::vector<OverlapSamples> sample_overlaps(const LowResWarps& low_res,
                                            std::span<const ImageInfo* const> photos, int count);

}  // namespace pixmoor
