// How much a seam would show at each place of an overlap, after the photos have been bent to meet there.
#pragma once

#include "stitch/parallax/overlap_comparer.h"
#include "stitch/seams/seams.h"

namespace pixmoor {

/// For each cell of the overlap, in levels of colour difference; -1 where one photo has nothing.
std::vector<float> seam_visibility(const ComparedOverlap& overlap);

/// Carries that over to the low-resolution grid.
PairDifferences on_grid(std::span<const float> visibility, const ComparedOverlap& overlap, ViewPair pair,
                        const LowResWarps& low_res);

}  // namespace pixmoor
