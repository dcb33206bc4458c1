#pragma once

#include "stitch/parallax/pair_surface.h"
#include "stitch/seams/fine_labels.h"
#include "stitch/warp/low_res_warps.h"

namespace pixmoor {

/// Cuts each seam again at the canvas's own pixels, in the cells on either side of it. It waits.
FineLabels cut_fine_seams(const ViewSources& sources, std::span<const WarpMap> maps,
                          const LowResWarps& low_res, std::span<const int> labels, const Canvas& canvas);

}  // namespace pixmoor
