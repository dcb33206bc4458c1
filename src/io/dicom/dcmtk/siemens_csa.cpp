// Parses the CSA image header, in which Siemens MR before XA keeps what the standard had no place for. After
// "SV10" it is a list of fields, each with a name of 64 bytes and a list of items that are text.
#include <cstring>

#include "io/dicom/dcmtk/private_tags.h"
#include "io/dicom/dcmtk/readers.h"

namespace pixmoor::dicom {

std::map<std::string, std::vector<double>> read_csa(Attributes main) {
  constexpr std::size_t start_bytes = 16;
  constexpr std::size_t name_bytes = 64;
  constexpr std::size_t field_bytes = 84;
  constexpr std::size_t item_bytes = 16;
  const std::vector<std::uint16_t> words = main.words(main.locate(siemens::csa_image_header));
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), 2 * words.size());
  const auto number_at = [&](std::size_t at) {
    std::uint32_t number = 0;
    std::memcpy(&number, &bytes[at], sizeof number);
    return std::size_t{number};
  };
  const auto text_at = [&](std::size_t at, std::size_t size) {
    const std::string_view text = bytes.substr(at, size);
    return std::string(text.substr(0, text.find('\0')));
  };
  std::map<std::string, std::vector<double>> fields;
  if (!bytes.starts_with("SV10")) return fields;
  for (std::size_t at = start_bytes; at + field_bytes <= bytes.size();) {
    const std::string name = text_at(at, name_bytes);
    std::size_t items = number_at(at + 76);
    for (at += field_bytes; items > 0 && at + item_bytes <= bytes.size(); --items) {
      const std::size_t size = number_at(at + 4);
      if (const std::optional<double> value = parse_number(text_at(at + item_bytes, size)))
        fields[name].push_back(*value);
      at += item_bytes + (size + 3) / 4 * 4;
    }
  }
  return fields;
}

}  // namespace pixmoor::dicom
