// Reads and writes EXIF data through libexif. The bytes start at the TIFF header, without JPEG's "Exif"
// prefix.
#pragma once

#include "io/image/metadata/exif_fields.h"

namespace pixmoor {

inline constexpr std::string_view exif_prefix("Exif\0\0", 6);

/// Damaged or missing tags leave the defaults.
Tags read_exif(ByteSpan exif, const Shape& stored);

/// Decodes a field's text, or its first few numbers, from the bytes that a file stores.
ExifField read_exif_field(ExifFormat format, ByteSpan bytes, bool is_big_endian);

/// The Software tag, or nothing.
std::string read_exif_software(ByteSpan exif);
/// The Software tag, read from the start of a JPEG file.
std::string read_jpeg_software(ByteSpan start);

/// EXIF data with what exif_fields_of() gives.
Bytes write_exif(const Metadata& metadata, const Shape& shape, OutputFormat format);

}  // namespace pixmoor
