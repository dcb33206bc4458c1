#include "testing/dicom_writer.h"

#include <fmt/format.h>

#include <map>
#include <sstream>

#include "base/file.h"

namespace pixmoor::testing {
namespace {

constexpr std::uint32_t undefined_length = 0xFFFFFFFF;

std::string word(std::size_t value) { return {static_cast<char>(value), static_cast<char>(value >> 8)}; }
std::string length(std::size_t value) { return word(value) + word(value >> 16); }
std::string tag(std::uint32_t value) { return word(value >> 16) + word(value); }

std::string item(std::string body) {
  body.resize(body.size() + body.size() % 2);
  return tag(0xFFFEE000) + length(body.size()) + body;
}

std::string attribute(std::uint32_t name, const std::string& type, std::string value) {
  if (value.size() % 2 == 1) value += type == "UI" || type == "OB" ? '\0' : ' ';
  const bool is_long = type == "SQ" || type[0] == 'O' || type == "UN";
  return tag(name) + type + (is_long ? word(0) + length(value.size()) : word(value.size())) + value;
}

std::string value_of(const std::string& type, std::istream& rest) {
  std::string value;
  if (type == "US" || type == "OW") {
    for (int number = 0; rest >> number;) value += word(number);
  } else if (type[0] == 'O') {
    std::uint16_t count = 0;
    rest >> count;
    while (value.size() < count) value += static_cast<char>(value.size() % 2 == 0 ? 37 * value.size() : 1);
  } else {
    std::getline(rest >> std::ws, value);
  }
  return value;
}

struct Level {
  std::string body() const {
    std::string all;
    for (const auto& entry : attributes) all += entry.second;
    return all;
  }

  std::uint32_t sequence = 0;
  std::string items{};
  std::map<std::uint32_t, std::string> attributes{};
};

std::string file_of(const Level& top, std::span<const std::string> fragments) {
  const bool is_jpeg_ls = fragments.size() > 1 && fragments[1].starts_with("\xFF\xD8");
  const std::string coded = is_jpeg_ls ? "1.2.840.10008.1.2.4.80" : "1.2.840.10008.1.2.4.90";
  const std::string syntax = attribute(0x00020010, "UI", fragments.empty() ? "1.2.840.10008.1.2.1" : coded);
  std::string file(128, '\0');
  file += "DICM" + attribute(0x00020000, "UL", length(syntax.size())) + syntax + top.body();
  if (fragments.empty()) return file;
  file += tag(0x7FE00010) + "OB" + word(0) + length(undefined_length);
  for (const std::string& fragment : fragments) file += item(fragment);
  return file + tag(0xFFFEE0DD) + length(0);
}

}  // namespace

void write_dicom(const std::filesystem::path& folder, std::string_view lines,
                 std::span<const std::string> fragments) {
  std::vector<Level> levels(1);
  std::istringstream text{std::string(lines)};
  int saved = 0;
  for (std::string line; std::getline(text, line);) {
    Level& level = levels.back();
    std::istringstream parts(line);
    std::uint32_t name = 0;
    std::string type;
    if (line == "save") {
      write_file(folder / fmt::format("{:04}.dcm", saved++), file_of(levels[0], fragments));
    } else if ((line == "next" || line == "end") && levels.size() > 1) {
      level.items += item(level.body());
      if (line == "next") continue;
      levels[levels.size() - 2].attributes[level.sequence] = attribute(level.sequence, "SQ", level.items);
      levels.pop_back();
    } else if (parts >> std::hex >> name >> std::dec >> type && type == "SQ") {
      levels.push_back({name});
    } else if (type.size() == 2) {
      level.attributes[name] = attribute(name, type, value_of(type, parts));
    }
  }
}

}  // namespace pixmoor::testing
