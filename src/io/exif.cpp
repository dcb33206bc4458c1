#include "io/exif.h"

#include <libexif/exif-data.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "runtime/parallel.h"

namespace pixmoor {
namespace {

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

double focal_px(ExifData& data, const Shape& stored) {
  const auto tag = [&](ExifTag name) { return number(data, EXIF_IFD_EXIF, name); };
  if (const double equivalent = tag(EXIF_TAG_FOCAL_LENGTH_IN_35MM_FILM); equivalent > 0) {
    return equivalent * std::hypot(stored.width, stored.height) / std::hypot(36, 24);
  }
  const double unit = tag(EXIF_TAG_FOCAL_PLANE_RESOLUTION_UNIT);
  const double unit_mm = unit == 3 ? 10 : unit == 4 ? 1 : 25.4;
  // The sensor's resolution is that of the camera's own file, which may since have been scaled.
  const double original_side = std::max(tag(EXIF_TAG_PIXEL_X_DIMENSION), tag(EXIF_TAG_PIXEL_Y_DIMENSION));
  const double scale = original_side > 0 ? std::max(stored.width, stored.height) / original_side : 1;
  return tag(EXIF_TAG_FOCAL_LENGTH) * tag(EXIF_TAG_FOCAL_PLANE_X_RESOLUTION) / unit_mm * scale;
}

}  // namespace

ExifFacts read_exif(std::span<const std::uint8_t> exif, const Shape& stored) {
  if (exif.empty()) return {};
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(exif_data_new(), exif_data_unref);
  if (!data) throw std::bad_alloc();
  constexpr std::string_view prefix("Exif\0\0", 6);
  std::vector<std::uint8_t> segment(prefix.size() + exif.size());
  std::ranges::copy(exif, std::ranges::copy(prefix, segment.begin()).out);
  exif_data_unset_option(data.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);  // it would invent missing tags
  exif_data_load_data(data.get(), segment.data(), segment.size());
  const double orientation = number(*data, EXIF_IFD_0, EXIF_TAG_ORIENTATION);
  return {orientation >= 1 && orientation <= 8 ? static_cast<int>(orientation) : 1, focal_px(*data, stored)};
}

Image make_upright(const Image& stored, int orientation) {
  if (orientation == 1) return stored;
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const int channels = stored.channels();
  const std::uint8_t* corner = stored.row(from_bottom ? stored.height() - 1 : 0) +
                               (from_right ? stored.shape().row_bytes() - channels : 0);
  std::ptrdiff_t step_x = from_right ? -channels : channels;
  std::ptrdiff_t step_y = static_cast<std::ptrdiff_t>(stored.pitch()) * (from_bottom ? -1 : 1);
  Shape shape = stored.shape();
  if (transposed) {
    std::swap(step_x, step_y);
    std::swap(shape.width, shape.height);
  }

  Image upright(shape);
  constexpr int tile = 32;  // a transposed tile stays in the cache
  parallel_strips(shape.height, tile, [&](int top, int bottom) {
    for (int left = 0; left < shape.width; left += tile) {
      for (int y = top; y < bottom; ++y) {
        std::uint8_t* out = upright.row(y) + static_cast<std::ptrdiff_t>(left) * channels;
        for (int x = left; x < std::min(shape.width, left + tile); ++x) {
          for (int c = 0; c < channels; ++c) *out++ = corner[y * step_y + x * step_x + c];
        }
      }
    }
  });
  return upright;
}

}  // namespace pixmoor
