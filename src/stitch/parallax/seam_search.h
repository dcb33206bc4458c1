// Finds seams together with the local warps that make the photos meet along them.
#pragma once

#include "stitch/parallax/overlap_comparer.h"

namespace pixmoor {

struct FoundSeams {
  std::vector<int> labels;
  std::vector<DisplacementGrid> warps;  ///< One for each view, or none if nothing moves.
};

/// Without `bends`, the photos stay as their maps have them. `low_res` has the tones applied. It waits.
FoundSeams search_seams(const ViewSources& sources, std::span<const WarpMap> maps, const LowResWarps& low_res,
                        const PairMatches& matches, const SeamOptions& options, bool bends);

}  // namespace pixmoor
