#pragma once

#include <vector>

#include "stitch/hints/preview.h"

namespace pixmoor {

/// A straight edge of the scene, which any lens sees as an arc of a great circle.
struct LineSegment {
  Vector3 normal;        ///< Of the plane through the arc. This and the next are unit vectors.
  Vector3 middle;        ///< In the panorama's frame.
  double length_px = 0;  ///< In the preview.
  double sigma = 0;      ///< The standard deviation of its direction, in radians.
};

std::vector<LineSegment> find_line_segments(const Preview& preview);

}  // namespace pixmoor
