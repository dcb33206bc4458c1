#include "io/image/image_reader.h"

#include <algorithm>

#include "base/fail.h"
#include "base/warn.h"
#include "io/image/pixel_forms.h"
#include "platform/paths.h"

namespace pixmoor {
namespace {

namespace fs = std::filesystem;

// Programs write 72 or 96 dots per inch where they know nothing, and cameras any number.
std::array<double, 2> pixel_size_from_dpi(FileKind kind, const Tags& tags) {
  const bool is_measured = (kind == FileKind::tiff || kind == FileKind::png) && tags.focal_px == 0 &&
                           std::ranges::all_of(tags.dpi, [](double dpi) { return dpi > 97 && dpi < 1e12; });
  if (!is_measured) return {};
  return {micrometres_per_inch / tags.dpi[0], micrometres_per_inch / tags.dpi[1]};
}

Photo upright_photo(const fs::path& path, const Image& image, const Tags& tags) {
  Photo photo = describe_photo(path, tags);
  photo.image = make_upright(image, tags.orientation);
  replace_non_finite(photo);
  move_alpha_to_mask(photo);
  return photo;
}

/// Runs `work`, and puts the path in front of its errors.
template <class Work>
auto naming(const fs::path& path, const Work& work) try {
  return work();
} catch (const InputError& error) {
  fail<InputError>("{}: {}", path.string(), error.what());
} catch (const ResourceError& error) {
  fail<ResourceError>("{}: {}", path.string(), error.what());
}

Decoded decode(const PhotoFile& file) {
  constexpr std::array decoders{decode_jpeg, decode_png, decode_tiff, decode_heif, decode_webp,
                                decode_bmp,  decode_pnm, decode_exr,  decode_raw};
  return decoders.at(static_cast<std::size_t>(file.kind))(file.bytes);
}

}  // namespace

Photo describe_photo(const fs::path& path, const Tags& tags) {
  Photo photo{{}, path.string(), tags.focal_px, {}, tags.metadata, tags.dpi, tags.location};
  if (tags.orientation > 4) {
    std::ranges::reverse(photo.dpi);
    std::ranges::reverse(photo.metadata.pixel_size_um);
  }
  return photo;
}

Image allocate_decoded(std::uint32_t width, std::uint32_t height, int channels, ElementType type) {
  constexpr std::uint64_t max_megapixels = 1000;
  if (width == 0 || height == 0) fail<InputError>("it has no pixels");
  if (std::uint64_t{width} * height > max_megapixels * 1'000'000) {
    fail<InputError>("its header claims {}x{} pixels, over the limit of {} megapixels", width, height,
                     max_megapixels);
  }
  return Image({static_cast<int>(width), static_cast<int>(height), channels, type});
}

FileKind peek_kind(const fs::path& path) try {
  return is_file(path) ? kind_of(path, read_file(path, signature_bytes)) : FileKind::unknown;
} catch (const InputError&) {
  return FileKind::unknown;
}

FileKind readable_kind(const fs::path& path, ByteSpan start) {
  if (start.empty()) fail<InputError>("{}: the file is empty", path.string());
  const FileKind kind = kind_of(path, start);
  if (!refusal_of(kind).empty()) fail<InputError>("{}: {}", path.string(), refusal_of(kind));
  return kind;
}

PhotoFile load_photo_file(const fs::path& path) {
  // Checking the signature first avoids reading a whole video that was named by mistake. A pipe skips the
  // check, since it can be read only once.
  if (!is_pipe(path)) readable_kind(path, read_file(path, signature_bytes));
  Bytes bytes = read_file(path);
  return {path, readable_kind(path, bytes), std::move(bytes)};
}

std::pair<Photo, Tags> decode_with_tags(const PhotoFile& file) {
  return naming(file.path, [&] {
    auto [image, tags] = decode(file);
    if (tags.metadata.pixel_size_um[0] == 0)
      tags.metadata.pixel_size_um = pixel_size_from_dpi(file.kind, tags);
    return std::pair(upright_photo(file.path, image, tags), tags);
  });
}

void warn_of_unused(const std::string& name, int pages, int unused_channels) {
  if (pages > 1) warn("unused_pages", "{}: only the first of its {} pages was taken", name, pages);
  if (unused_channels > 0) {
    warn("unused_channels", "{}: it has {} extra channel{}, which {} not used", name, unused_channels,
         unused_channels > 1 ? "s" : "", unused_channels > 1 ? "are" : "is");
  }
}

Photo decode_photo(const PhotoFile& file, Warnings warnings) {
  auto [photo, tags] = decode_with_tags(file);
  if (warnings == Warnings::on) warn_of_unused(photo.name, tags.pages, tags.unused_channels);
  return std::move(photo);
}

Photo read_plane(const fs::path& path, const PlaneAddress& plane) {
  return naming(path, [&] {
    const Decoded decoded = decode_tiff_plane(path, plane);
    return upright_photo(path, decoded.image, decoded.tags);
  });
}

int stored_orientation(const fs::path& path) try {
  if (!is_file(path)) return 1;
  const PhotoFile file = load_photo_file(path);
  return (file.kind == FileKind::jpeg ? read_jpeg_tags(file.bytes) : decode(file).tags).orientation;
} catch (const InputError&) {
  return 1;
}

Photo decode_photo(std::span<const std::uint8_t> bytes, const std::string& name) {
  return decode_photo(PhotoFile{name, readable_kind(name, bytes), {bytes.begin(), bytes.end()}});
}

Photo read_photo(const fs::path& path) { return decode_photo(load_photo_file(path)); }

}  // namespace pixmoor
