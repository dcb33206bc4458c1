#pragma once

#include "camera/camera.h"
#include "stitch/development/tone_map.h"
#include "stitch/photo_store.h"

namespace pixmoor {

/// Fits the light of a panorama's photos to a display that has that curve. They are coded with one gamma, and
/// their exposures take them to one light, in which the middle exposure's white is 1. A scene that fits below
/// that is left as it is. Unless `is_local`, all parts get the same curve.
std::vector<PhotoToneMap> compress_range(std::span<const ImageInfo* const> photos,
                                         std::span<const Camera> cameras, std::span<const Exposure> exposures,
                                         const Curve& display, bool is_local, double white_fraction);

}  // namespace pixmoor
