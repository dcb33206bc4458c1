#pragma once

#include <filesystem>
#include <string>

#include "pixmoor/export.h"
#include "pixmoor/image.h"

namespace pixmoor {

struct Photo {
  Image image;          ///< Upright, in 8-bit grey, RGB or RGBA.
  std::string name;     ///< What results and messages call it; the path, for a file.
  double focal_px = 0;  ///< A hint, such as from EXIF; 0 if unknown.
};

/// Reads a JPEG or PNG file of up to 1,000 megapixels as 8-bit grey or RGB, and turns it upright by its EXIF.
PIXMOOR_API Photo read_photo(const std::filesystem::path& path);

/// Writes 8-bit grey or RGB as JPEG or PNG, by the path's extension. A failure leaves an earlier file as it
/// was.
PIXMOOR_API void write_image(const std::filesystem::path& path, const Image& image, int jpeg_quality = 92);

}  // namespace pixmoor
