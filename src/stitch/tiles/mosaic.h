#pragma once

#include "stitch/photo_store.h"
#include "stitch/tiles/tile_placement.h"

namespace pixmoor {

/// What is known of a scan before any tiles are correlated. Any member may be empty.
struct ScanHints {
  std::vector<TileLink> matched{};  ///< The shifts that features gave, each with a < b.
  std::array<int, 2> grid{};
  std::optional<Placement> positions{};
  int exhaustive_limit = 16;  ///< Among this many tiles, all pairs may be tried.
};

struct Mosaic {
  std::vector<TileLink> measured;
  /// Links that only the scan's pattern or the given positions support. They join what `measured` leaves
  /// apart.
  std::vector<TileLink> assumed;
  /// False if the tiles showed no pattern for the given grid, or contradict the given positions.
  bool follows_hints = true;
};

/// Finds which tiles overlap, and their shifts. It waits for the stream.
Mosaic assemble_mosaic(Stream& stream, PhotoStore& store, std::span<const Tile> tiles,
                       const ScanHints& hints);

}  // namespace pixmoor
