// The file has comments that begin with #, settings such as `dim = 2`, and for each tile a line of the form
//   name; series; (x, y)  or  name; series; (x, y, z).
#include "stitch/tiles/tile_configuration.h"

#include <charconv>
#include <map>
#include <sstream>

#include "base/warn.h"
#include "io/text_file.h"
#include "platform/paths.h"

namespace pixmoor {
namespace {

namespace fs = std::filesystem;

std::string_view trimmed(std::string_view text, std::string_view padding = " \t\r\"") {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(padding)));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

Shift parse_position(std::string_view text) {
  std::vector<double> numbers;
  std::istringstream fields{std::string(trimmed(text, " \t\r\"();"))};
  bool are_numbers = true;
  for (std::string field; std::getline(fields, field, ',');) {
    const std::string_view digits = trimmed(field, " \t+");
    const char* end = std::to_address(digits.end());
    const auto [rest, error] = std::from_chars(std::to_address(digits.begin()), end, numbers.emplace_back());
    are_numbers = are_numbers && error == std::errc() && rest == end && std::abs(numbers.back()) < 1e9;
  }
  if (!are_numbers || numbers.size() < 2 || numbers.size() > 3 || !trimmed(text, " \t\r\";").ends_with(')'))
    fail<InputError>("the position is {}; expected pixels with decimal points, as in (921.6, 0.0)",
                     trimmed(text));
  return {numbers[0], numbers[1]};
}

/// The names in a path, the file's first. The list may come from Windows, which ignores case.
std::vector<std::string> names_in(std::string path) {
  for (char& letter : path)
    letter = letter == '\\' ? '/' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  std::vector<std::string> names;
  for (const fs::path& name : path_of_bytes(path).lexically_normal())
    names.insert(names.begin(), name.string());
  return names;
}

class PhotoFinder {
 public:
  explicit PhotoFinder(std::span<const fs::path> photos) : photos_(photos) {
    for (const fs::path& photo : photos) {
      names_.push_back(names_in(photo.string()));
      by_stem_.emplace(photo_stem(names_.back()), static_cast<int>(names_.size()) - 1);
    }
  }

  /// Tiles may have been converted to another format since the list was written, so the stem is enough.
  std::optional<int> find(std::string_view name) const {
    const std::vector<std::string> wanted = names_in(std::string(name));
    std::multimap<std::ptrdiff_t, int, std::greater<>> by_likeness;
    for (auto [entry, end] = by_stem_.equal_range(photo_stem(wanted)); entry != end; ++entry)
      by_likeness.emplace(std::ranges::mismatch(wanted, names_[entry->second]).in1 - wanted.begin(),
                          entry->second);
    if (by_likeness.empty()) return std::nullopt;
    const auto best = by_likeness.begin();
    if (by_likeness.count(best->first) > 1) {
      fail<InputError>("{} could be {} or {}", name, photos_[best->second].string(),
                       photos_[std::next(best)->second].string());
    }
    return best->second;
  }

 private:
  static std::string photo_stem(const std::vector<std::string>& names) {
    return names.empty() ? "" : fs::path(names[0]).stem().string();
  }

  std::span<const fs::path> photos_;
  std::vector<std::vector<std::string>> names_;
  std::multimap<std::string, int> by_stem_;
};

struct Entry {
  std::string_view name;
  Shift position;
};

/// Nothing for a comment or a setting. Spreadsheets pad short lines with separators.
std::optional<Entry> parse_line(std::string_view line) {
  line = trimmed(line, " \t\r\";,");
  const std::size_t name_end = line.find_first_of(";\t");
  const std::size_t position = line.rfind('(');
  if (line.empty() || line[0] == '#' ||
      (position == std::string_view::npos && line.find('=') != std::string_view::npos))
    return std::nullopt;
  if (name_end == std::string_view::npos || position == std::string_view::npos || position < name_end ||
      line.substr(name_end, position - name_end).find(':') != std::string_view::npos)
    fail<InputError>(
        "expected a tile of Fiji's TileConfiguration.txt, as in \"tile_01.tif; ; (921.6, 0.0)\"");
  return Entry{trimmed(line.substr(0, name_end)), parse_position(line.substr(position))};
}

}  // namespace

std::vector<std::optional<Shift>> read_tile_configuration(const fs::path& path,
                                                          std::span<const fs::path> photos) {
  std::vector<std::optional<Shift>> positions(photos.size());
  const PhotoFinder finder(photos);
  std::vector<std::string> absent;
  parse_text_file(path, [&](const std::string& text) {
    std::istringstream lines(text);
    int number = 0;
    for (std::string line; std::getline(lines, line);) {
      at_line(++number, [&] {
        const std::optional<Entry> entry = parse_line(line);
        if (!entry) return;
        const std::optional<int> photo = finder.find(entry->name);
        if (!photo) {
          absent.emplace_back(entry->name);
        } else if (positions[*photo] && (*positions[*photo] - entry->position).length() > 0) {
          fail<InputError>("{} has a second position; each tile needs a file of its own", entry->name);
        } else {
          positions[*photo] = entry->position;
        }
      });
    }
    if (std::ranges::count_if(positions, [](const auto& position) { return position.has_value(); }) < 2) {
      fail<InputError>("it gives positions for fewer than two of the photos{}",
                       absent.empty() ? "" : fmt::format("; it names others, such as {}", absent[0]));
    }
  });
  if (!absent.empty()) {
    warn("unused_positions", "{}: {} of its tiles are not among the photos, such as {}", path.string(),
         absent.size(), absent[0]);
  }
  return positions;
}

}  // namespace pixmoor
