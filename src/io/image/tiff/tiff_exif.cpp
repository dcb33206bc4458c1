#include "io/image/tiff/tiff_exif.h"

#include <algorithm>
#include <cstring>

namespace pixmoor::tiff {
namespace {

// The bytes in which libtiff holds one value. A ratio is a float or a double, depending on the version and
// the tag.
int value_size(const TIFFField* definition) {
#if TIFFLIB_VERSION >= 20220520
  return TIFFFieldSetGetSize(definition);
#else
  // Before 4.4 there is no way to ask. Only the known tags of GPS have doubles.
  const TIFFDataType type = TIFFFieldDataType(definition);
  const bool is_gps =
      TIFFFieldTag(definition) <= GPSTAG_GPSHPOSITIONINGERROR && TIFFFieldPassCount(definition) == 0;
  if (type == TIFF_RATIONAL || type == TIFF_SRATIONAL) return is_gps ? sizeof(double) : sizeof(float);
  return type == TIFF_IFD ? sizeof(std::uint64_t) : TIFFDataWidth(type);
#endif
}

double number_at(const TIFFField* definition, const void* values, std::size_t index) {
  const auto as = [&]<class T>(T /*type*/) {
    return static_cast<double>(static_cast<const T*>(values)[index]);
  };
  const int size = value_size(definition);
  const TIFFDataType type = TIFFFieldDataType(definition);
  if (type == TIFF_RATIONAL || type == TIFF_SRATIONAL) return size == sizeof(float) ? as(0.0F) : as(0.0);
  if (size <= 2) return size == 1 ? as(std::uint8_t{}) : as(std::uint16_t{});
  return size == 4 ? as(std::uint32_t{}) : as(std::uint64_t{});
}

ExifField read_field(const File& file, const TIFFField* definition) {
  constexpr std::uint32_t max_numbers = 4;
  const ttag_t tag = TIFFFieldTag(definition);
  const TIFFDataType type = TIFFFieldDataType(definition);
  const void* values = nullptr;
  alignas(double) std::array<std::byte, sizeof(double)> single{};
  std::uint32_t count = std::max(0, TIFFFieldReadCount(definition));
  if (TIFFFieldPassCount(definition) != 0 && TIFFFieldReadCount(definition) == TIFF_VARIABLE2) {
    TIFFGetField(file.handle, tag, &count, &values);
  } else if (TIFFFieldPassCount(definition) != 0) {
    std::uint16_t short_count = 0;
    TIFFGetField(file.handle, tag, &short_count, &values);
    count = short_count;
  } else if (type == TIFF_ASCII) {
    TIFFGetField(file.handle, tag, &values);
    count = values != nullptr ? std::strlen(static_cast<const char*>(values)) : 0;
  } else if (count != 1) {
    TIFFGetField(file.handle, tag, &values);
  } else if (TIFFGetField(file.handle, tag, single.data()) != 0) {
    values = single.data();
  }
  ExifField field;
  if (values == nullptr) return field;
  if (type == TIFF_ASCII) {
    field.text.assign(static_cast<const char*>(values), strnlen(static_cast<const char*>(values), count));
    return field;
  }
  for (std::uint32_t i = 0; i < std::min(count, max_numbers); ++i)
    field.numbers.push_back(number_at(definition, values, i));
  return field;
}

void read_directory(const File& file, ExifIfd directory, ExifFields& fields) {
  for (int i = 0; i < TIFFGetTagListCount(file.handle); ++i) {
    const ttag_t tag = TIFFGetTagListEntry(file.handle, i);
    const TIFFField* definition = TIFFFindField(file.handle, tag, TIFF_ANY);
    // Some of a page's own numeric tags take other arguments.
    if (definition != nullptr && (directory != EXIF_IFD_0 || TIFFFieldDataType(definition) == TIFF_ASCII))
      fields[{directory, tag}] = read_field(file, definition);
  }
}

bool set_field(const File& file, ttag_t tag, const ExifField& field) {
  const auto set = [&](auto... values) { return TIFFSetField(file.handle, tag, values...) != 0; };
  const auto set_all = [&]<class T>(T /*type*/) {
    return set(std::vector<T>(field.numbers.begin(), field.numbers.end()).data());
  };
  const TIFFField* definition = TIFFFindField(file.handle, tag, TIFF_ANY);
  if (definition == nullptr) return false;
  if (field.numbers.empty()) {
    return TIFFFieldPassCount(definition) != 0 ? set(static_cast<int>(field.text.size()), field.text.data())
                                               : set(field.text.c_str());
  }
  const bool is_ratio = field.format == EXIF_FORMAT_RATIONAL;
  if (field.numbers.size() == 1)
    return is_ratio ? set(field.numbers[0]) : set(static_cast<int>(field.numbers[0]));
  if (!is_ratio) return set_all(std::uint8_t{});
  return value_size(definition) == sizeof(float) ? set_all(0.0F) : set_all(0.0);
}

bool set_fields(const File& file, const ExifFields& fields, ExifIfd directory) {
  return std::ranges::all_of(fields, [&](const auto& entry) {
    return entry.first.first != directory || set_field(file, entry.first.second, entry.second);
  });
}

}  // namespace

ExifFields read_exif_fields(const File& file) {
  ExifFields fields;
  read_directory(file, EXIF_IFD_0, fields);
  const std::uint64_t page = TIFFCurrentDirOffset(file.handle);
  const auto exif = file.get<std::uint64_t>(TIFFTAG_EXIFIFD);
  const auto gps = file.get<std::uint64_t>(TIFFTAG_GPSIFD);
  if (exif != 0 && TIFFReadEXIFDirectory(file.handle, exif) != 0) read_directory(file, EXIF_IFD_EXIF, fields);
  // libtiff does not know this directory, but keeps the unknown tags of another.
  const std::vector<double> pointer = fields[{EXIF_IFD_EXIF, EXIF_TAG_INTEROPERABILITY_IFD_POINTER}].numbers;
  if (!pointer.empty() && pointer[0] > 0 && pointer[0] < 0x1p53 &&
      TIFFReadEXIFDirectory(file.handle, static_cast<toff_t>(pointer[0])) != 0)
    read_directory(file, EXIF_IFD_INTEROPERABILITY, fields);
  if (gps != 0 && TIFFReadGPSDirectory(file.handle, gps) != 0) read_directory(file, EXIF_IFD_GPS, fields);
  if (exif != 0 || gps != 0) TIFFSetSubDirectory(file.handle, page);
  return fields;
}

bool start_page_with_exif(const File& file, const ExifFields& fields) {
  const auto write = [&](ExifIfd directory, int (*create)(TIFF*), std::uint64_t& offset) {
    TIFFFreeDirectory(file.handle);
    return create(file.handle) == 0 && set_fields(file, fields, directory) &&
           TIFFWriteCustomDirectory(file.handle, &offset) != 0;
  };
  const bool has_gps = fields.contains({EXIF_IFD_GPS, EXIF_TAG_GPS_VERSION_ID});
  std::uint64_t exif = 0;
  std::uint64_t gps = 0;
  if (!write(EXIF_IFD_EXIF, TIFFCreateEXIFDirectory, exif)) return false;
  if (has_gps && !write(EXIF_IFD_GPS, TIFFCreateGPSDirectory, gps)) return false;
  TIFFFreeDirectory(file.handle);
  TIFFCreateDirectory(file.handle);
  return set_fields(file, fields, EXIF_IFD_0) && TIFFSetField(file.handle, TIFFTAG_EXIFIFD, exif) != 0 &&
         (!has_gps || TIFFSetField(file.handle, TIFFTAG_GPSIFD, gps) != 0);
}

}  // namespace pixmoor::tiff
