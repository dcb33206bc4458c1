// Joins two fisheyes that are back to back, as in a 360-degree camera. They share only a thin ring at the
// rim.
#pragma once

#include "estimators/match_graph.h"
#include "pixmoor/features.h"
#include "stitch/views/views.h"

namespace pixmoor {

/// Adds to `geometries` the pairs of views that are back to back: the discs of one frame, or round pictures
/// that follow each other by name and are not joined yet. Where two halves of a 360-degree camera show
/// nothing to match, it assumes the usual build, with a warning, if it `may_assume`. `names` has one for each
/// view.
void join_rims(Stream& stream, std::span<const View> views, std::span<const std::string> names, Lens lens,
               const PixelSource& pixels, std::vector<TwoViewGeometry>& geometries, bool may_assume = true);

}  // namespace pixmoor
