#pragma once

#include "stitch/warp/low_res_warps.h"

namespace pixmoor {

/// A short piece of a vertical edge, in its photo's pixels.
struct Upright {
  int view;
  Point pixel;
  Point along;  ///< A unit vector.
};

/// The vertical edges that the panorama shows, from the thumbnails. They are where a warp would show most.
std::vector<Upright> find_uprights(const LowResWarps& low_res, std::span<const int> labels,
                                   std::span<const WarpMap> maps);

}  // namespace pixmoor
