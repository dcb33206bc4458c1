#include <nlohmann/json.hpp>
#include <set>

#include "runtime/fail.h"
#include "stitch/layout.h"
#include "stitch/project_formats.h"

namespace pixmoor {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* format_name = "pixmoor-project";
constexpr int format_version = 1;

/// A value, with the way to it for messages.
class Field {
 public:
  Field(const Json& value, std::string path) : value_(value), path_(std::move(path)) {}

  [[noreturn]] void refuse(std::string_view expected) const {
    fail<InputError>("{} must be {}", path_.empty() ? "the file" : path_, expected);
  }

  bool has(const char* key) const { return value_.contains(key); }
  Field operator[](const char* key) const {
    if (!value_.is_object()) refuse("an object");
    const std::string path = path_ + (path_.empty() ? "" : ".") + key;
    if (!has(key)) fail<InputError>("{} is missing", path);
    return {value_[key], path};
  }

  std::vector<Field> items() const {
    if (!value_.is_array()) refuse("a list");
    std::vector<Field> all;
    for (const Json& item : value_) all.emplace_back(item, fmt::format("{}[{}]", path_, all.size()));
    return all;
  }

  double number() const {
    if (!value_.is_number()) refuse("a number");
    return value_.get<double>();
  }
  int whole(int least, int most = 1 << 30) const {
    const double value = number();
    if (value != std::floor(value) || value < least || value > most)
      refuse(fmt::format("a whole number from {} to {}", least, most));
    return static_cast<int>(value);
  }
  template <std::size_t Count>
  void read(std::array<double, Count>& numbers) const {
    const std::vector<Field> all = items();
    if (all.size() != Count) refuse(fmt::format("a list of {} numbers", Count));
    std::ranges::transform(all, numbers.begin(), &Field::number);
  }

  std::string text() const {
    if (!value_.is_string()) refuse("text");
    return value_.get<std::string>();
  }
  template <class Enum, std::size_t Count>
  Enum choice(const std::array<std::string_view, Count>& names, std::size_t first) const {
    const auto found = std::find(names.begin() + first, names.end(), text());
    if (found == names.end())
      refuse(fmt::format("a name such as \"{}\" or \"{}\"", names[first], names.back()));
    return static_cast<Enum>(found - names.begin());
  }

  /// A file's name need not be UTF-8, as JSON's text must; then it is a list of bytes.
  std::string path() const {
    if (!value_.is_array()) return text();
    std::string bytes;
    for (const Field& byte : items()) bytes += static_cast<char>(byte.whole(1, 255));
    return bytes;
  }

 private:
  const Json& value_;
  std::string path_;
};

Json path_json(const std::string& path) {
  const Json text = path;
  const auto dumped = [&](Json::error_handler_t on_error) { return text.dump(-1, ' ', false, on_error); };
  const bool is_utf8 = dumped(Json::error_handler_t::ignore) == dumped(Json::error_handler_t::replace);
  return is_utf8 ? text : Json(std::vector<std::uint8_t>(path.begin(), path.end()));
}

PlacedPhoto parse_photo(const Field& field, Model model) {
  PlacedPhoto photo{field["path"].path(), field["index"].whole(0), field["width"].whole(1),
                    field["height"].whole(1)};
  photo.lens = field["lens"].choice<Lens>(lens_names, 0);
  photo.distortion = field["distortion"].number();
  if (field.has("odd_distortion")) field["odd_distortion"].read(photo.odd_distortion);
  if (field.has("centre_offset")) field["centre_offset"].read(photo.centre_offset);
  if (model == Model::flat) {
    field["homography"].read(photo.homography);
  } else {
    photo.focal_px = field["focal_px"].number();
    field["rotation"].read(photo.rotation);
  }
  return photo;
}

Json photo_json(const PlacedPhoto& photo, Model model) {
  Json json{{"path", path_json(photo.name)}, {"index", photo.index},        {"width", photo.width},
            {"height", photo.height},        {"lens", name_of(photo.lens)}, {"distortion", photo.distortion}};
  if (photo.odd_distortion != std::array{0.0, 0.0}) json["odd_distortion"] = photo.odd_distortion;
  if (photo.centre_offset != std::array{0.0, 0.0}) json["centre_offset"] = photo.centre_offset;
  json.update(model == Model::flat ? Json{{"homography", photo.homography}}
                                   : Json{{"focal_px", photo.focal_px}, {"rotation", photo.rotation}});
  return json;
}

Layout parse_layout(const Field& field, std::set<int>& indices) {
  Layout layout{field["model"].choice<Model>(model_names, 1), field["rms_px"].number(), {}, {}};
  for (const Field& image : field["images"].items()) {
    layout.photos.push_back(parse_photo(image, layout.model));
    if (!indices.insert(layout.photos.back().index).second) image["index"].refuse("unlike any other image's");
  }
  if (layout.photos.empty()) field["images"].refuse("a list of at least one image");
  const int last = static_cast<int>(layout.photos.size()) - 1;
  for (const Field& overlap : field["overlaps"].items()) {
    layout.overlaps.push_back({overlap["a"].whole(0, last), overlap["b"].whole(0, last),
                               overlap["matches"].whole(0), overlap["rms_px"].number()});
  }
  return layout;
}

Json parse(std::string_view text) try {
  constexpr int max_depth = 16;
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    if (depth > max_depth) fail<InputError>("it is nested too deeply to be a project");
    return true;
  };
  return Json::parse(text, limit_depth, true, true);
} catch (const Json::exception& error) {
  const std::string_view message = error.what();
  fail<InputError>("it is not valid JSON:{}", message.substr(message.find(']') + 1));
}

}  // namespace

Project parse_project_json(std::string_view text) {
  const Json json = parse(text);
  const Field root(json, "");
  if (!root.has("format") || root["format"].text() != format_name)
    fail<InputError>("it is not a pixmoor project; write one with --save-project");
  if (const int version = root["version"].whole(1); version > format_version) {
    fail<InputError>("its format has version {}, and this pixmoor reads up to {}; update pixmoor", version,
                     format_version);
  }
  Project project;
  project.projection = root["projection"].choice<Projection>(projection_names, 0);
  std::set<int> indices;
  for (const Field& panorama : root["panoramas"].items())
    project.layouts.push_back(parse_layout(panorama, indices));
  if (project.layouts.empty()) root["panoramas"].refuse("a list of at least one panorama");
  for (const Field& photo : root["left_out"].items()) {
    project.left_out.push_back({photo["path"].path(), photo["reason"].text(), photo["index"].whole(-1)});
  }
  return project;
}

std::string project_json(const Project& project) {
  Json json{{"format", format_name},
            {"version", format_version},
            {"projection", name_of(project.projection)},
            {"panoramas", Json::array()},
            {"left_out", Json::array()}};
  for (const Layout& layout : project.layouts) {
    Json panorama{{"model", name_of(layout.model)},
                  {"rms_px", layout.rms_px},
                  {"images", Json::array()},
                  {"overlaps", Json::array()}};
    for (const PlacedPhoto& photo : layout.photos)
      panorama["images"].push_back(photo_json(photo, layout.model));
    for (const auto& [a, b, matches, rms_px] : layout.overlaps) {
      panorama["overlaps"].push_back({{"a", a}, {"b", b}, {"matches", matches}, {"rms_px", rms_px}});
    }
    json["panoramas"].push_back(panorama);
  }
  for (const LeftOut& photo : project.left_out) {
    json["left_out"].push_back(
        {{"path", path_json(photo.name)}, {"index", photo.index}, {"reason", photo.reason}});
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace pixmoor
