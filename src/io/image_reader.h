// The two halves of read_photo.
#pragma once

#include "io/file_kind.h"

namespace pixmoor {

struct PhotoFile {
  std::filesystem::path path;
  FileKind kind;
  Bytes bytes;
};

/// Throws InputError unless the file is of a kind that is read.
PhotoFile load_photo_file(const std::filesystem::path& path);
/// Of the first page. `pages` gets how many the file has.
Photo decode_photo(const PhotoFile& file, int* pages = nullptr);

/// The EXIF orientation that read_photo undoes; 1 if the file cannot be read.
int stored_orientation(const std::filesystem::path& path);

}  // namespace pixmoor
