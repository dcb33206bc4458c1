// EXIF's fields as plain values, whichever library read them or will write them.
#pragma once

#include <libexif/exif-format.h>
#include <libexif/exif-ifd.h>
#include <libexif/exif-tag.h>

#include <map>

#include "io/image/codec.h"

namespace pixmoor {

struct ExifField {
  ExifFormat format = EXIF_FORMAT_ASCII;
  std::vector<double> numbers{};  ///< A ratio with a denominator of 0 is not finite.
  std::string text{};             ///< Or the bytes of an undefined format.
};

/// By directory and tag.
using ExifFields = std::map<std::pair<ExifIfd, int>, ExifField>;

/// What the fields say of a picture. Damaged or missing ones leave the defaults.
Tags tags_of(const ExifFields& fields, const Shape& stored);

/// The fields for `metadata`, with pixmoor's name as the software, and those that EXIF requires in that
/// format.
ExifFields exif_fields_of(const Metadata& metadata, const Shape& shape, OutputFormat format);

/// A heading as files hold it: in hundredths of a degree, from 0 to 359.99.
double rounded_heading(double degrees);

}  // namespace pixmoor
