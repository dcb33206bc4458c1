// EXIF's directories in a TIFF. libexif cannot reach them, since they may lie anywhere in the file.
#pragma once

#include "io/image/metadata/exif_fields.h"
#include "io/image/tiff/libtiff.h"

namespace pixmoor::tiff {

/// The texts of the present page, and its EXIF and GPS directories. The file is back at that page afterwards.
ExifFields read_exif_fields(const File& file);

/// Writes the EXIF and GPS directories, and starts a page that has the other fields and points to them. Call
/// it on a new file. Returns false on failure.
bool start_page_with_exif(const File& file, const ExifFields& fields);

}  // namespace pixmoor::tiff
