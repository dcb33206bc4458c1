#pragma once

#include <functional>

#include "base/linear_algebra.h"
#include "pixmoor/image.h"
#include "pixmoor/project.h"

namespace pixmoor {

/// Compares two greys of f32 that look alike. `to_second` takes a place of the first, in fractions of its
/// sides, to the second. The result spans the first: 0 round anything that has moved, and 1 far from it. It
/// is empty for a tiny picture.
Raster<float> find_stillness(const Image& first, const Image& second,
                             const std::function<Point(Point)>& to_second);

/// Interpolates a raster whose cells tile a picture, at a place in fractions of its sides. An empty one
/// gives 1.
float value_at(const Raster<float>& raster, Point place);

}  // namespace pixmoor
