// Image formats, in memory. Errors are InputErrors that give the cause; the caller adds the file's name.
#pragma once

#include "pixmoor/image.h"
#include "runtime/file.h"

namespace pixmoor {

struct Decoded {
  Image image;  ///< As stored: not yet upright.
  Bytes exif;   ///< From the TIFF header on; empty if there is none.
};

/// Allocates 8-bit pixels for a header's claim, unless that exceeds the limit on size.
Image allocate_decoded(std::uint32_t width, std::uint32_t height, int channels);

bool is_jpeg(std::span<const std::uint8_t> bytes);
Decoded decode_jpeg(std::span<const std::uint8_t> bytes);
Bytes encode_jpeg(const Image& image, int quality);

bool is_png(std::span<const std::uint8_t> bytes);
Decoded decode_png(std::span<const std::uint8_t> bytes);
Bytes encode_png(const Image& image);

/// Names and versions.
std::string jpeg_library();
std::string png_library();

/// Enough of a file's start for is_jpeg and is_png.
inline constexpr std::size_t signature_bytes = 8;

/// Throws now what write_image would throw for the path's extension or folder.
void require_writable_image(const std::filesystem::path& path);

}  // namespace pixmoor
