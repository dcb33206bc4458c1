#pragma once

#include "stitch/warp/canvas.h"
#include "video/seams/seam_strips.shared.h"

namespace pixmoor {

/// Where a rig's cameras are compared. The tables of all strips lie one after another.
struct SeamStrips {
  std::vector<kernels::SeamStrip> strips;
  /// The cost of a seam in each cell, whatever the cameras show. A strip's cells are stored column by column.
  std::vector<float> fixed_costs;
  std::vector<kernels::SeamColumn> first_state;
  int atlas_width = 0;
  int atlas_height = 0;
};

/// One strip for each pair of cameras that are the two most central somewhere. The maps are in the canvas's
/// frame.
SeamStrips plan_strips(std::span<const WarpMap> maps);

}  // namespace pixmoor
