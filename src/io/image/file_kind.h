#pragma once

#include <string_view>

#include "io/image/codec.h"

namespace pixmoor {

enum class FileKind : std::uint8_t {
  jpeg,
  png,
  tiff,
  heif,
  webp,
  bmp,
  pnm,
  exr,
  camera_raw,
  other_picture,
  unknown
};

/// How many of a file's first bytes kind_of() needs.
inline constexpr std::size_t signature_bytes = 32;

/// Identifies a file by its first bytes. The extension counts only where those are ambiguous, as between TIFF
/// and most camera raw formats.
FileKind kind_of(const std::filesystem::path& path, ByteSpan start);

bool is_named_as_photo(const std::filesystem::path& path);
bool is_named_as_video(const std::filesystem::path& path);
/// Whether a file starts like a common video container. Call kind_of() first, since HEIC and some raw files
/// use MP4's container.
bool is_video(ByteSpan start);

/// Why files of that kind are not read, and what to do instead. Empty for a supported kind.
std::string_view refusal_of(FileKind kind);

}  // namespace pixmoor
