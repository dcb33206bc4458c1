// Identifies what a file holds and whether pixmoor wrote it, from its first bytes and without decoding it.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "pixmoor/image_file.h"

namespace pixmoor {

/// The Software tag of our pictures. An editor that saves one again puts its own name there.
inline constexpr const char* software_name = "pixmoor";

/// A comment line near the top of our text files.
inline constexpr std::string_view text_mark = "# written by pixmoor\n";

/// A member near the top of the JSON files beside our NIfTI files, under the name that BIDS gives it.
inline constexpr std::string_view json_mark = R"("ConversionSoftware": "pixmoor")";

/// The first line of our tables of matches. A comment would trip the programs that read CSV.
inline constexpr std::string_view match_table_header = "query,train,distance,second_distance\n";

struct Provenance {
  /// "a photo", "a video" or "a DICOM file"; empty for any other file.
  std::string_view medium;
  bool is_ours = false;
  /// True if pixmoor made it from several photos. The mark survives any editor that keeps XMP.
  bool is_composite = false;
};

/// Throws InputError if the file cannot be read.
Provenance provenance_of(const std::filesystem::path& file);

/// An XMP packet that marks a picture as a composite, with any further rdf:Description elements.
std::string composite_xmp(std::string_view descriptions = {});

}  // namespace pixmoor
