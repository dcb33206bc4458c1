// The meaning of EXIF's fields, as CIPA DC-008 (Exif 2.32) defines it.
#include "io/image/metadata/exif_fields.h"

#include <algorithm>
#include <cmath>

#include "io/provenance.h"

namespace pixmoor {
namespace {

using namespace std::string_literals;

// Limiting each text keeps the EXIF data within the 64 KiB of a JPEG segment.
constexpr std::size_t max_text_bytes = 4096;

constexpr double srgb_space = 1;
constexpr double adobe_space = 2;  // not in the standard, but some cameras write it
constexpr double uncalibrated_space = 0xFFFF;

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

struct Directory {
  const ExifField* find(int tag) const {
    auto found = fields.find({which, tag});
    // TIFF/EP, which raw files follow, has the camera's settings in the first directory.
    if (found == fields.end() && which == EXIF_IFD_EXIF) found = fields.find({EXIF_IFD_0, tag});
    return found != fields.end() ? &found->second : nullptr;
  }
  std::optional<double> number(int tag, std::size_t index = 0) const {
    const ExifField* field = find(tag);
    if (field == nullptr || index >= field->numbers.size() || !std::isfinite(field->numbers[index]))
      return std::nullopt;
    return field->numbers[index];
  }
  /// 0 if it is absent or negative.
  double size(int tag) const { return std::max(0.0, number(tag).value_or(0)); }
  std::string text(int tag) const { return find(tag) != nullptr ? find(tag)->text : ""; }

  const ExifFields& fields;
  ExifIfd which;
};

double focal_px_of(const Directory& exif, const Shape& stored) {
  if (const double equivalent_mm = exif.size(EXIF_TAG_FOCAL_LENGTH_IN_35MM_FILM); equivalent_mm > 0)
    return equivalent_mm * std::hypot(stored.width, stored.height) / std::hypot(36, 24);
  const double unit = exif.size(EXIF_TAG_FOCAL_PLANE_RESOLUTION_UNIT);
  const double unit_mm = unit == 3 ? 10 : unit == 4 ? 1 : 25.4;
  // The sensor's resolution is that of the camera's own file, which may since have been scaled.
  const double side = std::max(exif.size(EXIF_TAG_PIXEL_X_DIMENSION), exif.size(EXIF_TAG_PIXEL_Y_DIMENSION));
  const double scale = side > 0 ? std::max(stored.width, stored.height) / side : 1;
  return exif.size(EXIF_TAG_FOCAL_LENGTH) * exif.size(EXIF_TAG_FOCAL_PLANE_X_RESOLUTION) / unit_mm * scale;
}

double exposure_of(const Directory& exif) {
  constexpr int recommended_exposure_index = 0x8832;
  constexpr double largest_short = 65535;  // it stands for any higher speed too
  // APEX values count stops.
  const auto plain_or_apex = [&](ExifTag plain, ExifTag apex, double power, double otherwise) {
    if (exif.size(plain) > 0) return exif.size(plain);
    const std::optional<double> stops = exif.number(apex);
    return stops && std::abs(*stops) < 32 ? std::exp2(power * *stops) : otherwise;
  };
  const double seconds = plain_or_apex(EXIF_TAG_EXPOSURE_TIME, EXIF_TAG_SHUTTER_SPEED_VALUE, -1, 0);
  const double f_number = plain_or_apex(EXIF_TAG_FNUMBER, EXIF_TAG_APERTURE_VALUE, 0.5, 1);
  double speed = exif.size(EXIF_TAG_ISO_SPEED_RATINGS);
  if (speed == 0 || speed == largest_short) speed = std::max(speed, exif.size(recommended_exposure_index));
  return seconds * (speed > 0 ? speed : 100) / (f_number * f_number);
}

std::optional<Location> location_of(const Directory& gps) {
  const auto degrees = [&](int tag, int side_tag, char negative) {
    const double size = gps.number(tag).value_or(NAN) + gps.number(tag, 1).value_or(0) / 60 +
                        gps.number(tag, 2).value_or(0) / 3600;
    return gps.text(side_tag).starts_with(negative) ? -size : size;
  };
  Location place{degrees(EXIF_TAG_GPS_LATITUDE, EXIF_TAG_GPS_LATITUDE_REF, 'S'),
                 degrees(EXIF_TAG_GPS_LONGITUDE, EXIF_TAG_GPS_LONGITUDE_REF, 'W'),
                 gps.number(EXIF_TAG_GPS_ALTITUDE)};
  // A receiver without a fix writes zeros.
  const bool has_fix = place.latitude != 0 || place.longitude != 0;
  if (!has_fix || !is_valid(place)) return std::nullopt;
  if (place.altitude_m && gps.size(EXIF_TAG_GPS_ALTITUDE_REF) == 1) place.altitude_m = -*place.altitude_m;
  if (const auto heading = gps.number(EXIF_TAG_GPS_IMG_DIRECTION); heading && std::abs(*heading) <= 360) {
    place.heading_degrees = *heading < 0 ? *heading + 360 : *heading;
    place.is_heading_magnetic = gps.text(EXIF_TAG_GPS_IMG_DIRECTION_REF).starts_with('M');
  }
  return place;
}

ExifField text_field(const std::string& text) {
  return {EXIF_FORMAT_ASCII, {}, text.substr(0, max_text_bytes)};
}
ExifField bytes_field(const std::string& bytes) { return {EXIF_FORMAT_UNDEFINED, {}, bytes}; }

void add_location(ExifFields& fields, const Location& place, OutputFormat format) {
  const auto add = [&](int tag, const ExifField& field) { fields[{EXIF_IFD_GPS, tag}] = field; };
  const auto sexagesimal = [](double degrees) {
    constexpr std::int64_t per_second = 100'000;
    const std::int64_t parts = std::llround(std::abs(degrees) * 3600 * per_second);
    const std::int64_t minutes = parts / (60 * per_second);
    const std::int64_t whole = minutes / 60;
    return ExifField{EXIF_FORMAT_RATIONAL,
                     {static_cast<double>(whole), static_cast<double>(minutes % 60),
                      static_cast<double>(parts % (60 * per_second)) / per_second}};
  };
  add(EXIF_TAG_GPS_VERSION_ID, {EXIF_FORMAT_BYTE, {2, 3, 0, 0}});
  add(EXIF_TAG_GPS_LATITUDE_REF, text_field(place.latitude < 0 ? "S" : "N"));
  add(EXIF_TAG_GPS_LATITUDE, sexagesimal(place.latitude));
  add(EXIF_TAG_GPS_LONGITUDE_REF, text_field(place.longitude < 0 ? "W" : "E"));
  add(EXIF_TAG_GPS_LONGITUDE, sexagesimal(place.longitude));
  if (place.altitude_m) {
    add(EXIF_TAG_GPS_ALTITUDE_REF, {EXIF_FORMAT_BYTE, {*place.altitude_m < 0 ? 1.0 : 0.0}});
    add(EXIF_TAG_GPS_ALTITUDE, {EXIF_FORMAT_RATIONAL, {std::abs(*place.altitude_m)}});
  }
  if (place.heading_degrees) {
    add(EXIF_TAG_GPS_IMG_DIRECTION_REF, text_field(place.is_heading_magnetic ? "M" : "T"));
    add(EXIF_TAG_GPS_IMG_DIRECTION, {EXIF_FORMAT_RATIONAL, {rounded_heading(*place.heading_degrees)}});
  }
  // ExifTool's validation requires this of a TIFF.
  if (format == OutputFormat::tiff) add(EXIF_TAG_GPS_PROCESSING_METHOD, bytes_field("ASCII\0\0\0GPS"s));
}

void add_jpeg_fields(ExifFields& fields, const Metadata& metadata, const Shape& shape) {
  const std::optional<std::array<int, 2>> density = jpeg_density(metadata.pixel_size_um);
  const auto [across, down] = density.value_or(std::array{1, 1});
  fields[{EXIF_IFD_0, EXIF_TAG_X_RESOLUTION}] = {EXIF_FORMAT_RATIONAL, {1.0 * across}};
  fields[{EXIF_IFD_0, EXIF_TAG_Y_RESOLUTION}] = {EXIF_FORMAT_RATIONAL, {1.0 * down}};
  fields[{EXIF_IFD_0, EXIF_TAG_RESOLUTION_UNIT}] = {EXIF_FORMAT_SHORT,
                                                    {density ? 2.0 : 1.0}};     // inch or none
  fields[{EXIF_IFD_0, EXIF_TAG_YCBCR_POSITIONING}] = {EXIF_FORMAT_SHORT, {1}};  // centred
  fields[{EXIF_IFD_EXIF, EXIF_TAG_COMPONENTS_CONFIGURATION}] =
      bytes_field(shape.channels < 3 ? "\1\0\0\0"s : "\1\2\3\0"s);  // Y, Cb and Cr
  fields[{EXIF_IFD_EXIF, EXIF_TAG_PIXEL_X_DIMENSION}] = {EXIF_FORMAT_LONG, {1.0 * shape.width}};
  fields[{EXIF_IFD_EXIF, EXIF_TAG_PIXEL_Y_DIMENSION}] = {EXIF_FORMAT_LONG, {1.0 * shape.height}};
}

}  // namespace

double rounded_heading(double degrees) {
  const long hundredths = std::lround(std::fmod(degrees, 360) * 100);
  return static_cast<double>((hundredths + 36000) % 36000) / 100;
}

Tags tags_of(const ExifFields& fields, const Shape& stored) {
  const Directory first{fields, EXIF_IFD_0};
  const Directory exif{fields, EXIF_IFD_EXIF};
  Tags tags;
  const double orientation = first.size(EXIF_TAG_ORIENTATION);
  if (orientation >= 1 && orientation <= 8) tags.orientation = static_cast<int>(orientation);
  tags.dpi = to_dpi(first.size(EXIF_TAG_X_RESOLUTION), first.size(EXIF_TAG_Y_RESOLUTION),
                    first.size(EXIF_TAG_RESOLUTION_UNIT));
  tags.focal_px = focal_px_of(exif, stored);
  tags.location = location_of({fields, EXIF_IFD_GPS});
  tags.metadata.exposure = exposure_of(exif);
  for (const TextTag& text : text_tags)
    tags.metadata.*text.field = Directory{fields, text.directory}.text(text.tag);
  const double space = exif.size(EXIF_TAG_COLOR_SPACE);
  const std::string rules =
      Directory{fields, EXIF_IFD_INTEROPERABILITY}.text(EXIF_TAG_INTEROPERABILITY_INDEX);
  if (space == adobe_space || (space == uncalibrated_space && rules == "R03"))
    tags.metadata.encoding = {ColourPrimaries::adobe_rgb, TransferCurve::gamma22};
  return tags;
}

ExifFields exif_fields_of(const Metadata& metadata, const Shape& shape, OutputFormat format) {
  ExifFields fields;
  for (const auto& [directory, tag, field] : text_tags) {
    if (!(metadata.*field).empty()) fields[{directory, tag}] = text_field(metadata.*field);
  }
  fields[{EXIF_IFD_0, EXIF_TAG_SOFTWARE}] = text_field(software_name);
  fields[{EXIF_IFD_EXIF, EXIF_TAG_EXIF_VERSION}] = bytes_field("0232");
  fields[{EXIF_IFD_EXIF, EXIF_TAG_FLASH_PIX_VERSION}] = bytes_field("0100");
  fields[{EXIF_IFD_EXIF, EXIF_TAG_COLOR_SPACE}] = {
      EXIF_FORMAT_SHORT, {metadata.icc_profile.empty() ? srgb_space : uncalibrated_space}};
  if (format == OutputFormat::jpeg) add_jpeg_fields(fields, metadata, shape);
  // Programs that know only plain TIFF show this date.
  if (format == OutputFormat::tiff && !metadata.taken.empty())
    fields[{EXIF_IFD_0, EXIF_TAG_DATE_TIME}] = text_field(metadata.taken);
  if (metadata.location) add_location(fields, *metadata.location, format);
  return fields;
}

}  // namespace pixmoor
