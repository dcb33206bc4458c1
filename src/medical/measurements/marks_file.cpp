// Reads and writes the JSON file of marks.
#include <nlohmann/json.hpp>

#include "io/json_fields.h"
#include "io/text_file.h"
#include "medical/measurements/marks.h"
#include "pixmoor/output_files.h"

namespace pixmoor {
namespace {

constexpr const char* format_name = "pixmoor marks";
constexpr int format_version = 1;

Vector3 vector_of(const Field& field) {
  std::array<double, 3> parts{};
  field.read(parts);
  return {parts[0], parts[1], parts[2]};
}

Mark mark_of(const Field& field) {
  Mark mark{.kind = field["kind"].choice<Mark::Kind>(),
            .right = vector_of(field["right"]),
            .down = vector_of(field["down"]),
            .thickness_mm = field["thickness_mm"].number(),
            .time_point = field["time_point"].whole(1) - 1};
  for (const Field& point : field["points"].items()) mark.points.push_back(vector_of(point));
  at_line(field.line(), [&] { require_valid(mark); });
  return mark;
}

}  // namespace

MarksBySeries read_marks(const std::filesystem::path& path) {
  MarksBySeries marks;
  parse_text_file(path, [&](const std::string& text) {
    const JsonValue tree = parse_json(text);
    const Field root(tree);
    if (!root.has("format") || root["format"].text() != format_name)
      fail<InputError>("it is not a file of marks");
    if (const int version = root["version"].whole(1); version > format_version)
      fail<InputError>("it is of version {}, which needs a later pixmoor", version);
    for (const Field& field : root["marks"].items()) marks[field["series"].text()].push_back(mark_of(field));
  });
  return marks;
}

void write_marks(const std::filesystem::path& path, const MarksBySeries& marks) {
  using Json = nlohmann::ordered_json;
  const auto listed = [](Vector3 v) { return Json{v.x, v.y, v.z}; };
  std::string lines;
  for (const auto& [series, own] : marks) {
    for (const Mark& mark : own) {
      require_valid(mark);
      Json points = Json::array();
      std::ranges::transform(mark.points, std::back_inserter(points), listed);
      const Json entry{{"series", series},
                       {"kind", name_of(mark.kind)},
                       {"points", points},
                       {"right", listed(mark.right)},
                       {"down", listed(mark.down)},
                       {"thickness_mm", mark.thickness_mm},
                       {"time_point", mark.time_point + 1}};
      lines +=
          (lines.empty() ? "\n  " : ",\n  ") + entry.dump(-1, ' ', false, Json::error_handler_t::replace);
    }
  }
  write_file(path, fmt::format("{{\"format\": \"{}\", \"version\": {}, \"marks\": [{}\n]}}\n", format_name,
                               format_version, lines));
}

}  // namespace pixmoor
