#pragma once

#include "camera/camera.h"
#include "stitch/photo_store.h"

namespace pixmoor {

/// A place in a photo of the store.
struct PhotoPoint {
  int photo = 0;
  Point pixel;
};

/// Where the detail round `a` lies near `b`, if anything there is alike. `turn` is about how far the second
/// photo's picture is turned against the first's, in radians, if that is known. It waits.
std::optional<Point> refine_point(Stream& stream, PhotoStore& store, PhotoPoint a, PhotoPoint b,
                                  std::optional<double> turn);

}  // namespace pixmoor
