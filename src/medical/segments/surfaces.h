#pragma once

#include "medical/render/display.h"
#include "medical/volume/stack.h"
#include "pixmoor/segments.h"

namespace pixmoor {

/// The distance map of bricks.shared.h, for a volume that holds the segments whose indices are `members`.
Buffer<int> clearances_round(Stream& stream, const DeviceStack& labels, std::span<const Segment> segments,
                             std::span<const int> members);

/// Lays the surfaces of a volume of u8 labels over a picture. A label whose colour is 0 is not drawn.
void overlay_surfaces(Stream& stream, const DeviceStack& labels, const Buffer<int>& clearances,
                      const Palette& colours, const Plane& camera, const RayOptions& options, double opacity,
                      const DeviceArray& target, const DeviceArray& depths);

}  // namespace pixmoor
