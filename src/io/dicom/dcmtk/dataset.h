// Reads a DICOM file's attributes through DCMTK.
#pragma once

#include <dcmtk/config/osconfig.h>
#include <dcmtk/dcmdata/dcdatset.h>
#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcelem.h>
#include <dcmtk/dcmdata/dcmetinf.h>

#include "base/fail.h"
#include "io/dicom/dicom_module.h"

namespace pixmoor::dicom {

/// A parsed file. Unless it is in an archive, large values stay on the disk until they are asked for.
struct Dataset {
  explicit Dataset(const Source& source);

  /// The integer, float or double pixel data; null if there is none.
  DcmElement* pixel_data();
  /// Throws InputError if the file could not be read to its end.
  DcmDataset* whole();

  DcmMetaInfo meta;
  DcmDataset main;
  std::string transfer_syntax;
  std::string problem;  ///< Why the file could not be read to its end; empty if it could.
};

/// A vendor's attribute. Its place in a file depends on the block that its creator has reserved there.
struct PrivateTag {
  std::uint16_t group;
  const char* creator;
  std::uint8_t element;
  DcmEVR type;
};

/// Typed access to the attributes of a DICOM item. If the item is absent, every attribute reads as absent.
class Attributes {
 public:
  Attributes(DcmItem* item = nullptr) : item_(item) {}

  explicit operator bool() const { return item_ != nullptr; }
  DcmElement* element(const DcmTagKey& tag) const;
  /// The tag that the attribute has in this item, or one that no item has.
  DcmTagKey locate(const PrivateTag& tag) const;
  /// All values without their padding, with backslashes between them.
  std::string text(const DcmTagKey& tag) const;
  /// Whether one of the values is this one.
  bool lists(const DcmTagKey& tag, std::string_view value) const;
  /// All values, or none if any is not a finite number.
  std::vector<double> numbers(const DcmTagKey& tag) const;
  /// Empty if the attribute is absent. Throws InputError unless it holds exactly `count` numbers.
  std::vector<double> exactly(std::size_t count, const DcmTagKey& tag) const;
  double number(const DcmTagKey& tag, double otherwise = 0) const;
  int whole(const DcmTagKey& tag, int otherwise = 0) const;
  /// The raw value as 16-bit words, whatever type the file or the dictionary gives it.
  std::vector<std::uint16_t> words(const DcmTagKey& tag) const;
  std::vector<Attributes> items(const DcmTagKey& sequence) const;
  Attributes first(const DcmTagKey& sequence) const;

 private:
  DcmItem* item_;
};

/// Looks up a functional group (PS3.3 C.7.6.16). Enhanced multi-frame images keep attributes in per-frame or
/// shared groups, and other images keep them at the top level.
struct FunctionalGroups {
  Attributes operator[](const DcmTagKey& group) const {
    if (const Attributes found = own.first(group)) return found;
    if (const Attributes found = shared.first(group)) return found;
    return main;
  }
  /// All the items of a group that may have several.
  std::vector<Attributes> items(const DcmTagKey& group) const {
    return (own.first(group) ? own : shared.first(group) ? shared : main).items(group);
  }

  Attributes own;
  Attributes shared;
  Attributes main;
};

/// One for each frame that the file describes on its own, or else one for all.
std::vector<FunctionalGroups> functional_groups(Attributes main);

/// Text of the dataset `main` as UTF-8 that is safe to print.
std::string readable(Attributes main, std::string text);

std::vector<std::string> split_values(const std::string& text, char separator = '\\');
std::optional<double> parse_number(std::string text);

inline Vector3 vector_at(const std::vector<double>& values, std::size_t first = 0) {
  return {values[first], values[first + 1], values[first + 2]};
}

}  // namespace pixmoor::dicom
