#pragma once

#include "stitch/warp/low_res_warps.h"

namespace pixmoor {

/// Gives each small patch or sliver of one label to a neighbour that covers it. A cut between two labels
/// cannot remove what it leaves of a third, and each patch would be one more seam.
void remove_islands(const LowResWarps& low_res, std::vector<int>& labels);

}  // namespace pixmoor
