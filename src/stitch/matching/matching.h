#pragma once

#include "pixmoor/progress.h"
#include "pixmoor/stitch.h"
#include "stitch/brackets/brackets.h"

namespace pixmoor {

/// The device memory that matching needs, not counting cached photos.
inline constexpr std::uint64_t matching_bytes = std::uint64_t{256} << 20;

/// The match graph of the store's readable photos, in the store's order. Of a bracket it has only the
/// reference. It has no pairs unless there are two views.
MatchGraph match_all(Stream& stream, PhotoStore& store, BracketFinder& brackets, const StitchOptions& options,
                     StageTimer& stages);

}  // namespace pixmoor
