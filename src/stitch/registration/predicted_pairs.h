// Which photos overlap, by their cameras.
#pragma once

#include "stitch/registration/camera_fit.h"

namespace pixmoor {

/// The pairs, with a < b, that may overlap if each photo is grown by `margin` diagonals. The weight of each
/// is about the share of one that the other covers.
std::vector<WeightedEdge> overlapping_pairs(std::span<const Camera> cameras, double margin);

/// The same for rough cameras of each component of a match graph, which need not be connected. The largest
/// overlaps come first.
std::vector<WeightedEdge> predict_overlaps(const AlignmentProblem& graph);

}  // namespace pixmoor
