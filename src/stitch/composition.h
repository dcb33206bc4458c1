#pragma once

#include "stitch/canvas.h"
#include "stitch/stages.h"
#include "stitch/warp.h"

namespace pixmoor {

struct Composition {
  DeviceArray image;
  std::vector<Gain> gains;
};

/// Evens out exposure, finds seams, and enqueues the warp and blend of 8-bit RGB photos onto a canvas.
/// It takes the photos, so that each one's memory is free once it has been warped.
Composition compose(Stream& stream, std::vector<DeviceArray> photos, std::span<const Camera> cameras,
                    const Canvas& canvas, Stages& stages);

}  // namespace pixmoor
