#pragma once

#include "stitch/brackets/brackets.h"

namespace pixmoor {

/// Adds the other frames of each bracket to a graph that has its reference, with the points that they share
/// with that. The photos stay in the order of their indices.
void add_stacked_views(const PhotoStore& store, std::span<const Bracket> brackets, MatchGraph& graph);

}  // namespace pixmoor
