#pragma once

#include "colour/colour_space.h"
#include "pixmoor/device_array.h"

namespace pixmoor {

/// Converts grey or RGB of u8 or u16, whose white has that value, to RGB of `type`. `to` has one curve for
/// all its channels. Colours that it cannot hold are clipped.
DeviceArray convert_space(Stream& stream, const DeviceArray& source, double white, const ColourSpace& from,
                          const ColourSpace& to, ElementType type);

}  // namespace pixmoor
