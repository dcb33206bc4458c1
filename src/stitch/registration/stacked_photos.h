// The photos of a bracket other than its reference take no part in registration. They are placed afterwards.
#pragma once

#include "pixmoor/stitch.h"

namespace pixmoor {

/// Throws InputError if the graph's `stacked_on` is not valid.
MatchGraph without_stacked_photos(const MatchGraph& graph);

/// Adds them to the layouts that were found without them. A bracket that overlaps nothing gets a layout of
/// its own.
void place_stacked_photos(const MatchGraph& graph, const StitchOptions& options, Project& project);

}  // namespace pixmoor
