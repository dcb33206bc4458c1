// The records that the steps of tile registration share. Tiles are numbered in the order of their scan.
#pragma once

#include <algorithm>
#include <cmath>

#include "pixmoor/imgproc.h"
#include "stitch/rect.h"

namespace pixmoor {

/// Where one tile's first pixel lies in another tile, or in the mosaic.
struct Shift {
  double x = 0;
  double y = 0;

  Shift operator+(Shift other) const { return {x + other.x, y + other.y}; }
  Shift operator-(Shift other) const { return {x - other.x, y - other.y}; }
  Shift operator*(double factor) const { return {x * factor, y * factor}; }
  double length() const { return std::hypot(x, y); }
  /// The larger of its two components, as a fraction of that side of a tile.
  double share_of(Size tile) const { return std::max(std::abs(x) / tile.width, std::abs(y) / tile.height); }
};

enum class Axis : std::uint8_t { neither, x, y };

/// The axis of a stage that could have made this step, if its camera is turned by a few degrees at most.
inline Axis axis_of(Shift step, Size tile) {
  const double across = std::abs(step.x) / tile.width;
  const double down = std::abs(step.y) / tile.height;
  return down < across / 7 ? Axis::x : across < down / 7 ? Axis::y : Axis::neither;
}

struct Tile {
  int photo = 0;  ///< Its index in the store.
  Size size;      ///< Empty for a file that could not be read, which still has its place in the scan.

  bool is_readable() const { return size.width > 0; }
};

/// Two tiles that overlap.
struct TileLink {
  int a = 0;
  int b = 0;
  Shift shift;             ///< Of b, in a.
  double sigma = 1;        ///< The standard deviation of the shift, in pixels.
  double correlation = 0;  ///< The normalised cross-correlation of the overlap's detail.
};

/// The part of a that b covers, with the shift rounded to whole pixels.
inline Rect overlap_in(Size a, Size b, Shift shift) {
  const Rect placed{static_cast<int>(std::lround(shift.x)), static_cast<int>(std::lround(shift.y)), b.width,
                    b.height};
  return placed.intersection({0, 0, a.width, a.height});
}

}  // namespace pixmoor
