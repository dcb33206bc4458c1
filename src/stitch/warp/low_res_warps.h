// Every photo's thumbnail, warped onto a coarse grid over the canvas. Exposure and seams are found here, on
// the host, so they are the same on every back end.
#pragma once

#include <vector>

#include "stitch/photo_store.h"
#include "stitch/warp/canvas.h"

namespace pixmoor {

/// One pixel of a warped thumbnail.
struct Cell {
  /// `weight` is a feathering weight: this value at the photo's edge, rising to 255 at its centre. It is 1
  /// just outside the photo, and 0 further out.
  static constexpr int min_covered_weight = 2;
  /// Downscaling averages clipped pixels with others, so this is well below white.
  static constexpr float clipped_level = 245;

  std::array<std::uint8_t, 3> colour{};
  std::uint8_t weight = 0;
  /// The squared distance from the optical centre; 255 at the corners.
  std::uint8_t squared_radius = 0;
  std::uint8_t across = 0;  ///< With `down`, its place in the photo, from 0 to 255.
  std::uint8_t down = 0;
  std::uint8_t clipped_channels = 0;

  bool is_covered() const { return weight >= min_covered_weight; }
};

/// One photo's cells. Its area may run past the grid's right edge and wrap.
struct WarpedImage {
  /// Null outside the area.
  const Cell* find(int x, int y, int grid_width) const {
    if (x < area.x) x += grid_width;
    return area.holds(x, y) ? &cells[(y - area.y) * area.width + x - area.x] : nullptr;
  }

  Rect area;
  std::vector<Cell> cells;
  bool is_coarse = false;  ///< Whether the photo has under half the resolution of most, and so looks blurred.
};

struct LowResWarps {
  /// Wraps a column that lies up to one grid width to the left of the grid, or two to its right. An area that
  /// has run past the right edge reaches that far with a column that was wrapped within the area.
  int wrapped(int x) const {
    if (x < grid.width) return x < 0 ? x + grid.width : x;
    return x - (x < 2 * grid.width ? 1 : 2) * grid.width;
  }
  const Cell* find(int photo, int x, int y) const { return images[photo].find(x, y, grid.width); }
  bool covers(int photo, int x, int y) const {
    const Cell* cell = find(photo, x, y);
    return cell != nullptr && cell->is_covered();
  }
  /// The bounding box of the part of a's area that b's area overlaps, allowing for wrap-around.
  Rect overlap(int a, int b) const;

  Canvas grid;
  std::vector<WarpedImage> images;
};

/// The pixels of a canvas whose centres lie in those cells of a grid over it.
Rect in_pixels(const Rect& cells, const Canvas& grid, const Canvas& canvas);

/// Warps each photo's thumbnail. The maps are in the canvas's frame. The grid depends on the canvas's
/// surface, but not on its resolution.
LowResWarps warp_thumbnails(std::span<const ImageInfo* const> photos, std::span<const WarpMap> maps,
                            const Canvas& canvas);

/// Follows maps that have gained a displacement. It warps again only the cells near a photo's edge, so the
/// result tells where each photo reaches, and its colours mean nothing.
void follow_displacements(LowResWarps& low_res, std::span<const ImageInfo* const> photos,
                          std::span<const WarpMap> maps);

}  // namespace pixmoor
