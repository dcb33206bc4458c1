#pragma once

#include "estimators/match_graph.h"
#include "pixmoor/progress.h"
#include "pixmoor/stitch.h"
#include "stitch/photo_store.h"

namespace pixmoor {

/// Returns whether the photos are tiles that differ by shifts alone. If so, it may replace `geometries`, the
/// pairs that features gave, with better ones. Pairs number the photos by their place in `photos`, which
/// holds their indices in the store. Photos that features show to be no tiles cost nothing.
bool register_tiles(Stream& stream, PhotoStore& store, std::span<const int> photos,
                    const StitchOptions& options, StageTimer& stages,
                    std::vector<TwoViewGeometry>& geometries);

}  // namespace pixmoor
