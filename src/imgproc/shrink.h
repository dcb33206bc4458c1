#pragma once

#include "pixmoor/device_array.h"

namespace pixmoor {

/// Averages boxes of `factor` x `factor` pixels of an 8-bit grey, RGB or RGBA picture into 8-bit RGB. Pixels
/// left over at the right and bottom are dropped, but a side never shrinks to nothing. An RGB picture at
/// factor 1 is returned itself.
DeviceArray shrink_to_rgb(Stream& stream, const DeviceArray& source, int factor);

/// Where a coordinate of the shrunken picture lies in the original.
constexpr double unshrunk(double coordinate, int factor) { return (coordinate + 0.5) * factor - 0.5; }
constexpr double shrunk(double coordinate, int factor) { return (coordinate + 0.5) / factor - 0.5; }

void shrink_to_rgb_cpu(const Image& source, const Image& target, int box_width, int box_height);

}  // namespace pixmoor
