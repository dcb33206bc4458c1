// Host arrays that the device fills again and again, and that the host only reads.
#pragma once

#include "pixmoor/device_array.h"

namespace pixmoor::runtime {

/// Returns a mapped array, or one in staging memory where the host caches only that.
DeviceArray allocate_download_target(const Device& device, const Shape& shape);

/// Call after waiting for the copies into a part of such an array, and before the host reads it.
void finish_download(const DeviceArray& part);

}  // namespace pixmoor::runtime
