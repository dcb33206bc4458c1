// The two steps of read_photo, for callers that run them apart: loading a file, and decoding it.
#pragma once

#include "io/image/file_kind.h"

namespace pixmoor {

struct PhotoFile {
  std::filesystem::path path;
  FileKind kind;
  Bytes bytes;
};

/// Unknown for a pipe, whose start cannot be read twice, and for a file that cannot be read.
FileKind peek_kind(const std::filesystem::path& path);
/// The kind of a file with these first bytes. Throws InputError if it is not supported.
FileKind readable_kind(const std::filesystem::path& path, ByteSpan start);
/// Reads a file into memory. Throws InputError if its kind is not supported.
PhotoFile load_photo_file(const std::filesystem::path& path);

/// Turn warnings off when a file is decoded more than once, so that they are not repeated.
enum class Warnings : std::uint8_t { off, on };
/// Decodes the first page, and warns of any pages and channels that it does not use.
Photo decode_photo(const PhotoFile& file, Warnings warnings = Warnings::on);

/// As decode_photo, but it gives the file's tags in place of warnings.
std::pair<Photo, Tags> decode_with_tags(const PhotoFile& file);
void warn_of_unused(const std::string& name, int pages, int unused_channels);

/// Reads one plane of a TIFF, upright, and with no metadata but its resolution.
Photo read_plane(const std::filesystem::path& path, const PlaneAddress& plane);

/// All that decode_photo gives of a file with these tags, but its pixels.
Photo describe_photo(const std::filesystem::path& path, const Tags& tags);

/// The EXIF orientation that read_photo undoes; 1 if the file cannot be read.
int stored_orientation(const std::filesystem::path& path);

}  // namespace pixmoor
