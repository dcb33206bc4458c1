// An image pyramid that is built as the rows arrive. Each level averages 2x2 pixels of the one before, and
// holds only one row of tiles at a time.
#pragma once

#include <functional>
#include <vector>

#include "pixmoor/image.h"

namespace pixmoor {

/// The picture's shape, and then each half as large, rounded up, until one tile holds it.
std::vector<Shape> pyramid_levels(Shape shape, int tile_side);

/// One row of tiles of one level.
struct TileRow {
  int level = 0;
  int index = 0;
  int columns = 0;
  Image rows;   ///< With the overlap, as far as the level has it.
  int top = 0;  ///< The level's row that `rows` starts with.

  /// Copies a rectangle of the level. Outside, the edge is repeated, or sideways the picture if it `wraps`.
  Image cut(int x, int y, int width, int height, bool wraps = false) const;
};

class TilePyramid {
 public:
  /// The side of a tile must be even. The last of 4 channels is alpha.
  TilePyramid(const Shape& shape, int tile_side, int overlap, std::function<void(const TileRow&)> on_row);

  /// Takes the next rows, however many.
  void write(const Image& band) { push(0, band); }
  bool is_complete() const { return levels_.back().next_row > 0; }

 private:
  struct Level {
    int height = 0;
    Image buffer;
    int top = 0;  // the buffer has the rows from this one to before `end`
    int end = 0;
    int next_row = 0;
  };

  void push(int index, const Image& band);
  void pass_on(int index);

  int tile_side_;
  int overlap_;
  std::function<void(const TileRow&)> on_row_;
  std::vector<Level> levels_;
};

}  // namespace pixmoor
