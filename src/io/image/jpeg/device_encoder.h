#pragma once

#include "io/image/codec.h"
#include "pixmoor/device_array.h"

namespace pixmoor::jpeg {

/// Encoding takes up to this many bytes of device memory for each pixel.
inline constexpr int encoding_bytes_per_pixel = 8;

/// Encodes rows of 8-bit RGB to exactly the strips that start_jpeg's encoder makes of them, and waits. The
/// stream is not the CPU's.
std::vector<StripEncoder::Strip> encode_on_device(Stream& stream, const DeviceArray& rows, int quality);

}  // namespace pixmoor::jpeg
