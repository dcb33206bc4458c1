#pragma once

#include "pixmoor/device_array.h"

namespace pixmoor {

/// Replaces the hot and dead pixels of one channel of f32, and changes no others.
DeviceArray without_hot_pixels(Stream& stream, const DeviceArray& grey);

}  // namespace pixmoor
