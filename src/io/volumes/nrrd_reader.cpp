// Reads the header of a NRRD file: lines of "field: value" and "key:=value", up to an empty line. The keys
// with which 3D Slicer names and colours segments are read too.
#include <charconv>
#include <iterator>
#include <sstream>

#include "base/fail.h"
#include "io/volumes/volume_file.h"
#include "platform/paths.h"

namespace pixmoor {
namespace {

using Kind = VolumeFile::Kind;

class Fields {
 public:
  explicit Fields(std::string_view text) {
    for (std::size_t end = 0; size < text.size(); size = end + 1) {
      end = std::min(text.find('\n', size), text.size());
      std::string_view line = text.substr(size, end - size);
      if (line.empty() || line == "\r") {
        size = end + 1;
        return;
      }
      line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
      const std::size_t colon = line.find(':');
      if (line.starts_with('#') || colon == std::string_view::npos) continue;
      std::string key(line.substr(0, colon));
      std::erase(key, ' ');  // "byte skip" may be "byteskip"
      values_[key] = line.substr(std::min(line.find_first_not_of("= ", colon + 1), line.size()));
    }
  }

  std::string operator[](const std::string& key) const {
    const auto found = values_.find(key);
    return found == values_.end() ? "" : found->second;
  }

  /// All the numbers in a value. "none" and "nan" are passed over.
  std::vector<double> numbers(const std::string& key) const {
    std::string text = (*this)[key];
    std::ranges::replace_if(text, [](char c) { return c == '(' || c == ')' || c == ','; }, ' ');
    std::vector<double> found;
    for (const std::string& word : words_of(text)) {
      double value = 0;
      if (std::from_chars(word.data(), word.data() + word.size(), value).ec == std::errc() &&
          std::isfinite(value))
        found.push_back(value);
    }
    return found;
  }

  int whole(const std::string& key, int otherwise) const {
    const std::vector<double> found = numbers(key);
    return found.empty() ? otherwise : static_cast<int>(std::clamp(found[0], -2e9, 2e9));
  }

  static std::vector<std::string> words_of(const std::string& text) {
    std::istringstream stream(text);
    return {std::istream_iterator<std::string>(stream), {}};
  }

  std::size_t size = 0;  ///< Of the header, in bytes.

 private:
  std::map<std::string, std::string> values_;
};

void read_type(const std::string& name, VolumeFile& file) {
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  file.kind = name == "float" || name == "double" ? Kind::real
              : name.starts_with('u')             ? Kind::unsigned_integer
                                                  : Kind::signed_integer;
  file.sample_bytes = has("char") || has("int8")                     ? 1
                      : has("short") || has("int16")                 ? 2
                      : has("long") || has("int64") || has("double") ? 8
                                                                     : 4;
  if (file.kind != Kind::real && file.sample_bytes == 4 && !has("int"))
    fail<InputError>("its type is not a number");
}

/// One axis may be of colours, of layers or of time, and comes first or last.
void read_sizes(const Fields& fields, VolumeFile& file) {
  std::vector<double> sizes = fields.numbers("sizes");
  if (sizes.size() < 2 || sizes.size() > 4 || std::ranges::min(sizes) < 1 || std::ranges::max(sizes) > 1e9)
    fail<InputError>("its sizes are not two to four counts");
  const std::vector<std::string> kinds = Fields::words_of(fields["kinds"]);
  const std::string first_kind = kinds.empty() ? "domain" : kinds[0];
  const bool is_first_spatial = !fields["spacedirections"].starts_with("none") &&
                                (first_kind == "domain" || first_kind == "space" || first_kind == "???");
  if (!is_first_spatial) {
    const auto count = static_cast<std::int64_t>(sizes[0]);
    const bool is_colour = (count == 3 || count == 4) && file.sample_bytes == 1 &&
                           (first_kind.ends_with("color") || first_kind == "vector");
    file.channels = is_colour ? static_cast<int>(count) : 1;
    file.is_time_fastest = !is_colour;
    file.sizes[3] = is_colour ? 1 : count;
    sizes.erase(sizes.begin());
  }
  if (sizes.size() == 4 && fields["spacedirections"].find("none") < fields["spacedirections"].rfind('('))
    fail<InputError>("its axis of volumes lies between its axes of space");
  for (std::size_t axis = 0; axis < sizes.size(); ++axis)
    file.sizes[axis] = static_cast<std::int64_t>(sizes[axis]);
}

void read_geometry(const Fields& fields, VolumeFile& file) {
  const std::string space = fields["space"];
  const bool is_ras = space.starts_with("right-anterior") || space.starts_with("RAS");
  const bool is_las = space.starts_with("left-anterior") || space.starts_with("LAS");
  const std::size_t parts = space.ends_with("time") || space.ends_with("ST")
                                ? 4
                                : std::clamp(fields.whole("spacedimension", 3), 2, 4);
  // ITK names no space for an image of four axes, though its first three are in LPS as ever.
  file.has_position = is_ras || is_las || space.starts_with("left-posterior") || space.starts_with("LPS") ||
                      (space.empty() && parts == 4);
  const auto vector = [&](const std::vector<double>& numbers, std::size_t index) {
    const double* own = &numbers[index * parts];
    return Vector3{is_ras ? -own[0] : own[0], is_ras || is_las ? -own[1] : own[1], parts > 2 ? own[2] : 0};
  };
  const std::vector<double> directions = fields.numbers("spacedirections");
  const std::vector<double> spacings = fields.numbers("spacings");
  file.has_spacing = !directions.empty() || !spacings.empty();
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (directions.size() >= (axis + 1) * parts) {
      file.steps[axis] = vector(directions, axis);
    } else if (axis < spacings.size()) {
      file.steps[axis] = file.steps[axis] * spacings[axis];
    } else if (axis == 2) {
      file.steps[axis] = normalized(cross(file.steps[0], file.steps[1]));
    }
  }
  if (const std::vector<double> origin = fields.numbers("spaceorigin"); origin.size() >= parts)
    file.origin = vector(origin, 0);
  const std::string unit = fields["spaceunits"].substr(0, 4);
  const double millimetres = unit == "\"um\"" || unit == "\"mic" ? 1e-3
                             : unit == "\"cm\""                  ? 10
                             : unit == "\"m\" "                  ? 1e3
                                                                 : 1;
  file.origin = file.origin * millimetres;
  for (Vector3& step : file.steps) step = step * millimetres;
}

void read_segment_styles(const Fields& fields, VolumeFile& file) {
  for (int i = 0;; ++i) {
    const auto key = [&](const char* name) { return fmt::format("Segment{}_{}", i, name); };
    if (fields[key("ID")].empty() && fields[key("Name")].empty()) return;
    // Before labels shared a layer, each segment had its own.
    dicom::SegmentStyle& style =
        file.segment_styles[{fields.whole(key("Layer"), i), fields.whole(key("LabelValue"), 1)}];
    style.name = fields[key("Name")];
    if (const std::vector<double> rgb = fields.numbers(key("Color")); rgb.size() == 3) {
      std::ranges::transform(rgb, style.colour.emplace().begin(),
                             [](double share) { return std::lround(255 * std::clamp(share, 0.0, 1.0)); });
    }
  }
}

}  // namespace

std::optional<VolumeFile> read_nrrd_header(const std::filesystem::path& path, const Bytes& start) {
  const std::string_view text(reinterpret_cast<const char*>(start.data()), start.size());
  if (!text.starts_with("NRRD000")) return {};
  const Fields fields(text);
  VolumeFile file;
  file.format = "NRRD";
  read_type(fields["type"], file);
  read_sizes(fields, file);
  read_geometry(fields, file);
  read_segment_styles(fields, file);
  file.is_big_endian = fields["endian"] == "big";
  file.is_compressed = fields["encoding"].starts_with("gz");
  if (!file.is_compressed && fields["encoding"] != "raw")
    fail<InputError>("its encoding is neither raw nor gzip");
  const std::string detached = fields["datafile"];
  if (fields.whole("byteskip", 0) < 0 || fields.whole("lineskip", 0) != 0 || detached.starts_with("LIST"))
    fail<InputError>("its data is in several files, or follows another format's header");
  file.skipped_bytes = fields.whole("byteskip", 0);
  file.data = detached.empty() ? path : path_from(path.parent_path(), path_of_bytes(detached));
  file.data_offset = detached.empty() ? fields.size : 0;
  return file;
}

}  // namespace pixmoor
