// The geometry of what no photo saw, on the small copy of a panorama.
#pragma once

#include "stitch/fill/inpainting.shared.h"
#include "stitch/warp/canvas.h"

namespace pixmoor {

struct Holes {
  kernels::FillLevel level{};
  std::vector<kernels::float4> cells;  ///< As FillLevel describes them.
  std::vector<kernels::EdgeSample> edge;
  kernels::FillLevel coarse{};          ///< The grid of the smooth continuation.
  std::vector<kernels::float4> places;  ///< Of its cells. Their w is 0 if they are far from any hole.
  float edge_spacing = 0;
  std::vector<float> row_shares;
  double share = 0;  ///< Of the cells that lie in holes.
};

/// `colours` has the canvas's cells, with a w of 0 where no photo saw them.
Holes find_holes(std::vector<kernels::float4> colours, const Canvas& canvas);

}  // namespace pixmoor
