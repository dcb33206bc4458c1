#pragma once

#include <cstdint>
#include <span>

#include "pixmoor/image.h"

namespace pixmoor {

struct ExifFacts {
  int orientation = 1;  ///< 1 to 8.
  double focal_px = 0;  ///< 0 if the tags do not tell.
};

/// Reads EXIF data from its TIFF header on. Damaged or missing tags leave the defaults.
ExifFacts read_exif(std::span<const std::uint8_t> exif, const Shape& stored);

/// Turns and mirrors 8-bit pixels as an EXIF orientation asks.
Image make_upright(const Image& stored, int orientation);

}  // namespace pixmoor
