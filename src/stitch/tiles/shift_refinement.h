#pragma once

#include "stitch/photo_store.h"
#include "stitch/tiles/tile.h"

namespace pixmoor {

/// Measures each link's shift to a fraction of a pixel, with its standard deviation and its correlation. The
/// given shifts may be off by about their `sigma`. Links whose overlaps do not agree there, or do not fix
/// both directions, are left out. It waits for the stream.
std::vector<TileLink> refine_links(Stream& stream, PhotoStore& store, std::span<const Tile> tiles,
                                   std::span<const TileLink> links);

}  // namespace pixmoor
