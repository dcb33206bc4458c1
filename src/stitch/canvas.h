#pragma once

#include <algorithm>
#include <span>

#include "geometry/camera.h"
#include "pixmoor/stitch.h"

namespace pixmoor {

struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  bool empty() const { return width <= 0 || height <= 0; }
  Rect moved(int dx, int dy) const { return {x + dx, y + dy, width, height}; }
  Rect grown(int margin) const { return {x - margin, y - margin, width + 2 * margin, height + 2 * margin}; }
  Rect intersection(const Rect& other) const {
    const int left = std::max(x, other.x);
    const int top = std::max(y, other.y);
    return {left, top, std::min(x + width, other.x + other.width) - left,
            std::min(y + height, other.y + other.height) - top};
  }
};

/// A grid of pixels on a projection's surface.
struct Canvas {
  Projection projection = Projection::spherical;
  int width = 0;
  int height = 0;
  Point corner;        ///< The surface's coordinates at the outer corner of the first pixel.
  Point step;          ///< And from one pixel to the next: radians, at the middle of the panorama.
  bool wraps = false;  ///< The right edge meets the left.

  /// The same surface under another number of pixels.
  Canvas resampled(int new_width, int new_height) const;

  /// The direction of pixel (x, y) is the product, coordinate by coordinate, of these two.
  Vector3 column_factor(int x) const;
  Vector3 row_factor(int y) const;

  /// The pixels that a camera may see, and `margin` more. If the canvas wraps, the rectangle starts inside it
  /// and may run past its right edge.
  Rect bounds_of(const Camera& camera, int margin) const;
};

/// Chooses the projection and the size for level cameras. Throws if the result would be absurdly large.
Canvas plan_canvas(std::span<const Camera> cameras, const StitchOptions& options);

std::string_view name_of(Projection projection);

}  // namespace pixmoor
