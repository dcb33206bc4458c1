#pragma once

#include "pixmoor/device_array.h"

namespace pixmoor {

/// BT.601 luma of a grey, RGB or RGBA picture of any type, as floats from 0 to 255.
void to_grey(Stream& stream, const DeviceArray& source, const DeviceArray& target);
DeviceArray to_grey(Stream& stream, const DeviceArray& source);

void to_grey_cpu(const Image& source, const Image& target, float scale);

}  // namespace pixmoor
