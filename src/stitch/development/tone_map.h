#pragma once

#include <vector>

#include "pixmoor/device_array.h"
#include "stitch/development/tone_map.shared.h"

namespace pixmoor {

/// How one photo is rendered for a display, as tone_map.shared.h describes.
struct PhotoToneMap {
  kernels::ToneMap parameters{};  ///< Its `channels`, `pitch` and `white` need not be set.
  std::vector<float> numbers{};
};

/// Renders grey or RGB of u16 as RGB of `type`, which is u8 or u16.
DeviceArray map_tones(Stream& stream, const DeviceArray& source, const PhotoToneMap& map, ElementType type);

}  // namespace pixmoor
