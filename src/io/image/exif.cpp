#include "io/image/exif.h"

#include <libexif/exif-data.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <memory>
#include "io/provenance.h"

namespace pixmoor {
namespace {

// Limiting each text keeps the EXIF data within the 64 KiB of a JPEG segment.
constexpr std::size_t max_text_bytes = 4096;

struct TextTag {
  ExifIfd directory;
  ExifTag tag;
  std::string Metadata::* field;
};
constexpr std::array text_tags{TextTag{EXIF_IFD_0, EXIF_TAG_MAKE, &Metadata::camera_make},
                               TextTag{EXIF_IFD_0, EXIF_TAG_MODEL, &Metadata::camera_model},
                               TextTag{EXIF_IFD_0, EXIF_TAG_ARTIST, &Metadata::artist},
                               TextTag{EXIF_IFD_0, EXIF_TAG_COPYRIGHT, &Metadata::copyright},
                               TextTag{EXIF_IFD_EXIF, EXIF_TAG_DATE_TIME_ORIGINAL, &Metadata::taken},
                               TextTag{EXIF_IFD_EXIF, EXIF_TAG_LENS_MODEL, &Metadata::lens_model}};

auto make_data() {
  std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(exif_data_new(), exif_data_unref);
  if (!data) throw std::bad_alloc();
  exif_data_unset_option(data.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);  // it would invent missing tags
  return data;
}

// A tag's first value, or 0.
double number(ExifData& data, ExifIfd directory, ExifTag tag) {
  const ExifEntry* entry = exif_content_get_entry(data.ifd[directory], tag);
  if (entry == nullptr || entry->size < exif_format_get_size(entry->format)) return 0;
  const ExifByteOrder order = exif_data_get_byte_order(&data);
  if (entry->format == EXIF_FORMAT_SHORT) return exif_get_short(entry->data, order);
  if (entry->format == EXIF_FORMAT_LONG) return exif_get_long(entry->data, order);
  if (entry->format != EXIF_FORMAT_RATIONAL) return 0;
  const ExifRational ratio = exif_get_rational(entry->data, order);
  return ratio.denominator != 0 ? static_cast<double>(ratio.numerator) / ratio.denominator : 0;
}

/// libexif takes the body of a JPEG's EXIF segment, or a JPEG file.
auto load(ByteSpan bytes) {
  auto data = make_data();
  exif_data_load_data(data.get(), bytes.data(), bytes.size());
  return data;
}

Bytes as_segment(ByteSpan exif) {
  Bytes segment(exif_prefix.size() + exif.size());
  std::ranges::copy(exif, std::ranges::copy(exif_prefix, segment.begin()).out);
  return segment;
}

std::string text_of(ExifData& data, ExifIfd directory, ExifTag tag) {
  const ExifEntry* entry = exif_content_get_entry(data.ifd[directory], tag);
  if (entry == nullptr || entry->format != EXIF_FORMAT_ASCII || entry->data == nullptr) return {};
  const auto* text = reinterpret_cast<const char*>(entry->data);
  return {text, strnlen(text, entry->size)};
}

void add_text(ExifData& data, ExifIfd directory, ExifTag tag, std::string_view text) {
  if (text.empty()) return;
  text = text.substr(0, max_text_bytes);
  const std::unique_ptr<ExifEntry, decltype(&exif_entry_unref)> entry(exif_entry_new(), exif_entry_unref);
  if (entry) entry->data = static_cast<unsigned char*>(std::calloc(text.size() + 1, 1));
  if (!entry || entry->data == nullptr) throw std::bad_alloc();
  std::ranges::copy(text, entry->data);
  entry->tag = tag;
  entry->format = EXIF_FORMAT_ASCII;
  entry->components = entry->size = text.size() + 1;
  exif_content_add_entry(data.ifd[directory], entry.get());
}

}  // namespace

double FocalTags::focal_px(const Shape& stored) const {
  if (equivalent_mm > 0) return equivalent_mm * std::hypot(stored.width, stored.height) / std::hypot(36, 24);
  const double unit_mm = resolution_unit == 3 ? 10 : resolution_unit == 4 ? 1 : 25.4;
  // The sensor's resolution is that of the camera's own file, which may since have been scaled.
  const double scale = original_side > 0 ? std::max(stored.width, stored.height) / original_side : 1;
  return focal_mm * sensor_resolution / unit_mm * scale;
}

Tags read_exif(ByteSpan exif, const Shape& stored) {
  if (exif.empty()) return {};
  const auto data = load(as_segment(exif));

  Tags tags;
  const double orientation = number(*data, EXIF_IFD_0, EXIF_TAG_ORIENTATION);
  if (orientation >= 1 && orientation <= 8) tags.orientation = static_cast<int>(orientation);
  const auto first = [&](ExifTag name) { return number(*data, EXIF_IFD_0, name); };
  tags.dpi =
      to_dpi(first(EXIF_TAG_X_RESOLUTION), first(EXIF_TAG_Y_RESOLUTION), first(EXIF_TAG_RESOLUTION_UNIT));
  const auto tag = [&](ExifTag name) { return number(*data, EXIF_IFD_EXIF, name); };
  tags.focal_px = FocalTags{tag(EXIF_TAG_FOCAL_LENGTH_IN_35MM_FILM), tag(EXIF_TAG_FOCAL_LENGTH),
                            tag(EXIF_TAG_FOCAL_PLANE_X_RESOLUTION), tag(EXIF_TAG_FOCAL_PLANE_RESOLUTION_UNIT),
                            std::max(tag(EXIF_TAG_PIXEL_X_DIMENSION), tag(EXIF_TAG_PIXEL_Y_DIMENSION))}
                      .focal_px(stored);
  for (const TextTag& text : text_tags) tags.metadata.*text.field = text_of(*data, text.directory, text.tag);
  return tags;
}

std::string read_exif_software(ByteSpan exif) { return read_jpeg_software(as_segment(exif)); }

std::string read_jpeg_software(ByteSpan start) {
  return text_of(*load(start), EXIF_IFD_0, EXIF_TAG_SOFTWARE);
}

Bytes write_exif(const Metadata& metadata) {
  const auto data = make_data();
  for (const TextTag& text : text_tags) add_text(*data, text.directory, text.tag, metadata.*text.field);
  add_text(*data, EXIF_IFD_0, EXIF_TAG_SOFTWARE, software_name);
  unsigned char* saved = nullptr;
  unsigned size = 0;
  exif_data_save_data(data.get(), &saved, &size);
  const std::unique_ptr<unsigned char, decltype(&std::free)> owner(saved, std::free);
  if (saved == nullptr || size < exif_prefix.size()) throw std::bad_alloc();
  return {saved + exif_prefix.size(), saved + size};
}

}  // namespace pixmoor
