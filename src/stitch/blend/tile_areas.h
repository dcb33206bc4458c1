// The rectangles of a tile (see tiles.h), for both planning and rendering it.
#pragma once

#include "io/image/codec.h"
#include "stitch/composition.h"

namespace pixmoor {

inline constexpr int tile_unit = StripEncoder::strip_rows;

/// What is blended for a tile, in the result's pixels. The fill copies from further away.
Rect blended_part(const Composition& plan, const Rect& tile);

/// A tile with its halo, in the canvas's pixels, aligned to the pixels of the coarsest pyramid level.
Rect area_with_halo(const Composition& plan, const Rect& tile);

/// The parts of the plan's layers that lie in an area.
std::vector<PlannedLayer> layers_in(const Composition& plan, const Rect& area);

/// Covers a rectangle, row by row, with tiles like the first.
std::vector<Rect> cut_into(const Rect& whole, const Rect& first);

/// Half a side, rounded up to whole units.
int halved_side(int side);

/// The first half of a tile, split across its longer side. It is empty if the halves would be nearly all
/// halo.
Rect first_half(const Composition& plan, Rect tile);

}  // namespace pixmoor
