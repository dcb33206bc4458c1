#pragma once

#include <functional>

#include "stitch/tiles/shift_search.h"
#include "stitch/tiles/tile_placement.h"

namespace pixmoor {

struct ScanPattern {
  /// Where the stage went. If the step between lines was not found, each line is a group.
  Placement placement;
  int line_length = 0;
  double scatter =
      0;  ///< How far measured steps lie from the pattern's, as a fraction of a tile; 0 if too few tell.
  /// False if another order of scan explains the tiles about as well.
  bool is_unique = false;
};

/// Finds the order and the steps of a scan from the shifts that `votes(a, b)` offers for a < b. Rows or
/// columns, from any corner, one way or back and forth are all found. `grid` is the columns and rows, or 0.
std::optional<ScanPattern> find_scan_pattern(int tiles, Size size, std::array<int, 2> grid,
                                             const std::function<std::vector<Vote>(int, int)>& votes);

}  // namespace pixmoor
