#pragma once

#include "pixmoor/project.h"
#include "stitch/development/light_coding.h"
#include "stitch/photo_store.h"

namespace pixmoor {

struct MergedFrame {
  DevicePhoto photo;
  DisplacementGrid displacement;  ///< From the reference's pixels to this frame's; it may be empty.
  std::array<Curve, 3> to_light;  ///< In the reference's exposure.
  /// At nodes that span the reference, as many for each frame: 0 where the scene has moved, and 1 where it
  /// has not.
  Raster<float> stillness{2, 2, {1, 1, 1, 1}};
};

/// Merges frames of one shape, whose white has that value, into RGB of u16 with that coding. The reference
/// comes first, then the darker frames and then the brighter, each the nearest first.
DeviceArray merge_frames(Stream& stream, std::span<const MergedFrame> frames, double white,
                         const LightCoding& coding);

}  // namespace pixmoor
