// Hugin's shear and translation as a camera with a displacement grid, and the way back.
#pragma once

#include "camera/warp_map.h"
#include "stitch/project/hugin_image.h"

namespace pixmoor {

struct WarpFit {
  WarpMap map;              ///< Of the upright photo.
  double max_error_px = 0;  ///< How far it departs from Hugin's mapping. It may be infinite or NaN.
};

/// Makes the map follow Hugin's. `stored` is the camera from camera_of(), with its circle. A grid is added
/// only where a camera alone would miss, since it rules out the warps that undo parallax.
WarpFit warp_map_of(const HuginImage& image, Camera stored, const Storage& storage);

/// The image nearest to the map of an upright photo.
HuginFit hugin_image_of(const WarpMap& map, const Storage& storage);

/// Pixels on a square grid that reaches the edges of the frame. Those outside the camera's circle are moved
/// onto it.
std::vector<Point> sample_pixels(const Camera& camera, int across);

/// The distance from the optical centre to the furthest corner of the frame.
double corner_radius(const Camera& camera);

}  // namespace pixmoor
