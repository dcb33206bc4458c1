#include "io/image/metadata/exif.h"

#include <libexif/exif-data.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <numeric>

namespace pixmoor {
namespace {

auto make_data() {
  std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(exif_data_new(), exif_data_unref);
  if (!data) throw std::bad_alloc();
  exif_data_unset_option(data.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);  // it would invent missing tags
  return data;
}

double get_number(const std::uint8_t* bytes, ExifFormat format, ExifByteOrder order) {
  const auto ratio = [](auto parts) { return static_cast<double>(parts.numerator) / parts.denominator; };
  if (format == EXIF_FORMAT_BYTE) return *bytes;
  if (format == EXIF_FORMAT_SHORT) return exif_get_short(bytes, order);
  if (format == EXIF_FORMAT_LONG) return exif_get_long(bytes, order);
  if (format == EXIF_FORMAT_RATIONAL) return ratio(exif_get_rational(bytes, order));
  return format == EXIF_FORMAT_SRATIONAL ? ratio(exif_get_srational(bytes, order)) : NAN;
}

void set_number(std::uint8_t* bytes, ExifFormat format, ExifByteOrder order, double value) {
  if (format == EXIF_FORMAT_BYTE) *bytes = static_cast<std::uint8_t>(value);
  if (format == EXIF_FORMAT_SHORT) exif_set_short(bytes, order, static_cast<ExifShort>(value));
  if (format == EXIF_FORMAT_LONG) exif_set_long(bytes, order, static_cast<ExifLong>(value));
  if (format != EXIF_FORMAT_RATIONAL) return;
  ExifLong denominator = 100'000;
  while (denominator > 1 && value * denominator > 4e9) denominator /= 10;
  const auto numerator = static_cast<ExifLong>(std::llround(value * denominator));
  const ExifLong common = std::gcd(numerator, denominator);
  exif_set_rational(bytes, order, {numerator / common, denominator / common});
}

/// libexif takes the body of a JPEG's EXIF segment, or a JPEG file.
ExifFields load(ByteSpan bytes) {
  const auto data = make_data();
  exif_data_load_data(data.get(), bytes.data(), bytes.size());
  const bool is_big_endian = exif_data_get_byte_order(data.get()) == EXIF_BYTE_ORDER_MOTOROLA;
  ExifFields fields;
  for (const ExifIfd directory : {EXIF_IFD_0, EXIF_IFD_EXIF, EXIF_IFD_GPS, EXIF_IFD_INTEROPERABILITY}) {
    for (const ExifEntry* entry : std::span(data->ifd[directory]->entries, data->ifd[directory]->count)) {
      if (entry->data != nullptr)
        fields[{directory, entry->tag}] =
            read_exif_field(entry->format, {entry->data, entry->size}, is_big_endian);
    }
  }
  return fields;
}

Bytes as_segment(ByteSpan exif) {
  Bytes segment(exif_prefix.size() + exif.size());
  std::ranges::copy(exif, std::ranges::copy(exif_prefix, segment.begin()).out);
  return segment;
}

void add(ExifData& data, ExifIfd directory, int tag, const ExifField& field) {
  const std::size_t count =
      field.numbers.size() + field.text.size() + (field.format == EXIF_FORMAT_ASCII ? 1 : 0);
  const std::size_t size = exif_format_get_size(field.format);
  const std::unique_ptr<ExifEntry, decltype(&exif_entry_unref)> entry(exif_entry_new(), exif_entry_unref);
  if (entry) entry->data = static_cast<unsigned char*>(std::calloc(count, size));
  if (!entry || entry->data == nullptr) throw std::bad_alloc();
  std::ranges::copy(field.text, entry->data);
  for (std::size_t i = 0; i < field.numbers.size(); ++i)
    set_number(entry->data + i * size, field.format, exif_data_get_byte_order(&data), field.numbers[i]);
  entry->tag = static_cast<ExifTag>(tag);
  entry->format = field.format;
  entry->components = count;
  entry->size = count * size;
  exif_content_add_entry(data.ifd[directory], entry.get());
}

}  // namespace

ExifField read_exif_field(ExifFormat format, ByteSpan bytes, bool is_big_endian) {
  constexpr std::size_t max_numbers = 4;
  ExifField field{format};
  if (format == EXIF_FORMAT_ASCII) {
    field.text = as_text(bytes).substr(0, as_text(bytes).find('\0'));
    return field;
  }
  const ExifByteOrder order = is_big_endian ? EXIF_BYTE_ORDER_MOTOROLA : EXIF_BYTE_ORDER_INTEL;
  const std::size_t size = exif_format_get_size(format);
  for (std::size_t i = 0; size > 0 && i < std::min(max_numbers, bytes.size() / size); ++i)
    field.numbers.push_back(get_number(&bytes[i * size], format, order));
  return field;
}

Tags read_exif(ByteSpan exif, const Shape& stored) {
  return exif.empty() ? Tags() : tags_of(load(as_segment(exif)), stored);
}

std::string read_exif_software(ByteSpan exif) { return read_jpeg_software(as_segment(exif)); }

std::string read_jpeg_software(ByteSpan start) { return load(start)[{EXIF_IFD_0, EXIF_TAG_SOFTWARE}].text; }

Bytes write_exif(const Metadata& metadata, const Shape& shape, OutputFormat format) {
  const auto data = make_data();
  for (const auto& [key, field] : exif_fields_of(metadata, shape, format))
    add(*data, key.first, key.second, field);
  unsigned char* saved = nullptr;
  unsigned size = 0;
  exif_data_save_data(data.get(), &saved, &size);
  const std::unique_ptr<unsigned char, decltype(&std::free)> owner(saved, std::free);
  if (saved == nullptr || size < exif_prefix.size()) throw std::bad_alloc();
  return {saved + exif_prefix.size(), saved + size};
}

}  // namespace pixmoor
