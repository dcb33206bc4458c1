// Finds the round picture that a circular fisheye leaves on a dark frame.
#pragma once

#include <optional>

#include "base/linear_algebra.h"
#include "pixmoor/project.h"
#include "stitch/rect.h"

namespace pixmoor {

struct ImageCircle {
  Point centre;
  double radius = 0;  ///< Up to where the rim starts to darken.
};

/// A quick test that every round picture passes: at least two of the region's corners are dark.
bool has_dark_corners(const Raster<std::uint8_t>& grey, const Rect& region);

/// The circle in a region of a picture. The region may cut it.
std::optional<ImageCircle> find_image_circle(const Raster<std::uint8_t>& grey, const Rect& region);

}  // namespace pixmoor
