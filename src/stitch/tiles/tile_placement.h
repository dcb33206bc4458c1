#pragma once

#include <span>
#include <vector>

#include "stitch/tiles/tile.h"

namespace pixmoor {

/// The groups of tiles that links have joined so far, by union-find.
class DisjointSets {
 public:
  explicit DisjointSets(int tiles);

  /// The first tile of this one's group.
  int first_of(int tile);
  void join(const TileLink& link);

 private:
  std::vector<int> parents_;
};

/// Where tiles lie. Positions compare only within a group.
struct Placement {
  std::vector<Shift> positions;
  std::vector<int> groups;  ///< For each tile, the first tile of its group.

  bool relates(int a, int b) const { return groups[a] == groups[b]; }
  Shift between(int a, int b) const { return positions[b] - positions[a]; }
};

/// The connected components of the links, as in Placement::groups.
std::vector<int> groups_of(int tiles, std::span<const TileLink> links);

/// The positions that fit the links best.
Placement place_tiles(int tiles, std::span<const TileLink> links);

/// Removes links, the worst first, until the rest agree around every loop to within `tolerance` pixels.
void remove_inconsistent(int tiles, std::vector<TileLink>& links, double tolerance);

/// The links from each tile to the nearest tile beyond each of its sides, if they overlap or nearly touch.
std::vector<TileLink> side_neighbours(std::span<const Tile> tiles, const Placement& placement);

}  // namespace pixmoor
