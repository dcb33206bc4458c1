#include "io/image/file_kind.h"

#include <algorithm>

namespace pixmoor {
namespace {

using namespace std::string_view_literals;
using Names = std::initializer_list<std::string_view>;

bool is_among(std::string_view text, Names names) { return std::ranges::find(names, text) != names.end(); }

bool has_signature(ByteSpan start, std::size_t at, Names signatures) {
  return at <= start.size() && std::ranges::any_of(signatures, [&](auto one) {
           return as_text(start).substr(at).starts_with(one);
         });
}

// Two letters are too few to tell, so the size of the second header counts too.
bool is_bmp(ByteSpan start) {
  return has_signature(start, 0, {"BM"}) &&
         has_signature(start, 14, {"\x0C", "\x28", "\x34", "\x38", "\x6C", "\x7C"}) &&
         has_signature(start, 15, {"\0\0\0"sv});
}

bool is_pnm(ByteSpan start) {
  const std::string_view text = as_text(start);
  const std::size_t next = text.find_first_not_of(" \t\r\n", 2);
  return has_signature(start, 0, {"P5", "P6"}) && next > 2 && text.find_first_of("#123456789", 2) == next &&
         next != std::string_view::npos;
}

}  // namespace

FileKind kind_of(const std::filesystem::path& path, ByteSpan start) {
  const auto has = [&](std::size_t at, Names signatures) { return has_signature(start, at, signatures); };
  if (has(0, {"\xFF\xD8\xFF"})) return FileKind::jpeg;
  if (has(0, {"\x89PNG\r\n\x1A\n"})) return FileKind::png;

  const std::string extension = lowercase_extension(path);
  const bool is_tiff = has(0, {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv});
  if (has(0, {"FUJIFILMCCD", "IIRO", "IIRS", "IIU\0"sv, "FOVb"}) || has(4, {"ftypcrx "}) ||
      (is_tiff && has(8, {"CR\2"})) ||
      is_among(extension, {".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff",
                           ".iiq", ".kdc", ".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef",
                           ".raf", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"})) {
    return FileKind::camera_raw;
  }
  if (is_tiff) return FileKind::tiff;
  if (has(4, {"ftyp"}) && has(8, {"heic", "heix", "heim", "heis", "mif1", "avif"})) return FileKind::heif;
  if (has(8, {"WEBPVP8"})) return FileKind::webp;
  if (has(0, {"v/1\1"})) return FileKind::exr;
  if (is_bmp(start)) return FileKind::bmp;
  if (is_pnm(start)) return FileKind::pnm;
  if (has(0, {"GIF87a", "GIF89a", "8BPS"}) || has(4, {"JXL ", "jP  "}) ||
      is_among(extension, {".bmp", ".jxl", ".pbm", ".pgm", ".pnm", ".ppm", ".tga"})) {
    return FileKind::other_picture;
  }
  return FileKind::unknown;
}

bool is_named_as_photo(const std::filesystem::path& path) {
  return is_among(lowercase_extension(path), {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff",
                                              ".heic", ".heif", ".avif", ".webp", ".exr"});
}

bool is_named_as_video(const std::filesystem::path& path) {
  return is_among(lowercase_extension(path),
                  {".264",  ".265",  ".3gp",  ".avi", ".braw", ".dav",  ".dv",  ".flv",  ".h264",
                   ".h265", ".hevc", ".m2ts", ".m4v", ".mkv",  ".mov",  ".mp4", ".mpeg", ".mpg",
                   ".mts",  ".mxf",  ".r3d",  ".ts",  ".vob",  ".webm", ".wmv", ".y4m",  ".yuv"});
}

bool is_video(ByteSpan start) {
  const auto has = [&](std::size_t at, Names signatures) { return has_signature(start, at, signatures); };
  constexpr std::size_t ts_packet = 188;
  const bool is_transport_stream =
      has(0, {"\x47"}) && has(ts_packet, {"\x47"}) && has(2 * ts_packet, {"\x47"});
  return is_transport_stream || has(4, {"ftyp", "moov", "mdat"}) || has(8, {"AVI "}) ||
         has(0, {"YUV4MPEG2", "\x1A\x45\xDF\xA3", "FLV\1", "OggS", "\0\0\1\xBA"sv});
}

std::string_view refusal_of(FileKind kind) {
  switch (kind) {
    case FileKind::other_picture:
      return "its format is not read; convert it to JPEG, PNG or TIFF";
    case FileKind::unknown:
      return "it is not a JPEG, PNG, TIFF, HEIC, WebP, BMP, PNM, OpenEXR or camera raw image";
    default:
      return {};
  }
}

}  // namespace pixmoor
