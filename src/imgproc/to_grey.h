#pragma once

#include "pixmoor/device_array.h"

namespace pixmoor {

/// The factor that brings white to 255.
constexpr float level_scale(ElementType type) {
  return type == ElementType::u8 ? 1.0F : type == ElementType::u16 ? 1.0F / 257 : 255.0F;
}

/// BT.601 luma of a grey, RGB or RGBA picture of any type, as floats from 0 to 255.
void to_grey(Stream& stream, const DeviceArray& source, const DeviceArray& target);
DeviceArray to_grey(Stream& stream, const DeviceArray& source);

void to_grey_cpu(const Image& source, const Image& target, float scale);

}  // namespace pixmoor
