#pragma once

#include "pixmoor/device_array.h"

namespace pixmoor {

/// Cross-correlates each of the two f32 channels of `a` with the same one of `b`, at every shift at which
/// they overlap. They may have any sizes, and are zero outside. Pixel (x, y) of the result is the sum of
/// their products when the first pixel of `b` lies on pixel (x + 1 - b.width(), y + 1 - b.height()) of `a`.
DeviceArray cross_correlate(Stream& stream, const DeviceArray& a, const DeviceArray& b);

}  // namespace pixmoor
