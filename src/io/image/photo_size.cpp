#include "pixmoor/photo_size.h"

#include "io/image/image_reader.h"
#include "io/image/jpeg/libjpeg.h"
#include "platform/paths.h"

namespace pixmoor {
namespace {

double usual_pixels_per_byte(FileKind kind) {
  switch (kind) {
    case FileKind::heif:
    case FileKind::webp:
      return 6;
    case FileKind::jpeg:
      return 3.5;
    case FileKind::camera_raw:
      return 1;
    case FileKind::png:
      return 0.7;
    default:
      return 0.4;
  }
}

std::optional<double> pixels_in_header(const std::filesystem::path& file) try {
  constexpr std::size_t usual_header_bytes = 1 << 18;
  const Bytes start = read_file(file, usual_header_bytes);
  jpeg::Decoder codec;
  jpeg::read_header(codec, start);
  return 1.0 * codec.image_width * codec.image_height;
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace

double estimate_megapixels(const std::filesystem::path& file) {
  const FileKind kind = peek_kind(file);
  const std::optional<double> exact = kind == FileKind::jpeg ? pixels_in_header(file) : std::nullopt;
  return exact.value_or(usual_pixels_per_byte(kind) * static_cast<double>(size_of_file(file))) / 1e6;
}

}  // namespace pixmoor
