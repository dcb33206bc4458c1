// The project file. Version 2 adds optional members to version 1, so one reader takes both.
#include <iterator>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "camera/warp_map.h"
#include "stitch/project/layout.h"
#include "stitch/project/layout_json.h"
#include "stitch/project/project_formats.h"

namespace pixmoor {
namespace {

constexpr int format_version = 2;
constexpr int max_labels = 1 << 27;

ControlPoint parse_point(const Field& field) {
  const std::vector<Field> values = field.items();
  if (values.size() != 4 && values.size() != 7)
    field.refuse("a list of x and y in each photo, which a kind, a sigma and an ambiguity may follow");
  ControlPoint point{{values[0].number(), values[1].number()}, {values[2].number(), values[3].number()}};
  if (values.size() == 7)
    point = {point.a, point.b, values[4].choice<PointKind>(), values[5].number(), values[6].number()};
  return point;
}

PhotoPair parse_pair(const Field& field, const Layout& layout) {
  const int last = static_cast<int>(layout.photos.size()) - 1;
  PhotoPair pair{field["a"].whole(0, last), field["b"].whole(0, last)};
  if (field.has("photometric_score")) pair.photometric_score = field["photometric_score"].number();
  for (const Field& point : field["points"].items()) pair.points.push_back(parse_point(point));
  return pair;
}

Json pair_json(const PhotoPair& pair) {
  Json points = Json::array();
  for (const auto& [a, b, kind, sigma_px, ambiguity] : pair.points)
    points.push_back({a.x, a.y, b.x, b.y, name_of(kind), sigma_px, ambiguity});
  return {{"a", pair.a}, {"b", pair.b}, {"photometric_score", pair.photometric_score}, {"points", points}};
}

Photometry parse_photometry(const Field& field) {
  Photometry photometry{
      {}, {field["gamma"].number(), field["offset"].number()}, field["checksum"].checksum()};
  if (field.has("shoulder")) photometry.response.shoulder = field["shoulder"].number();
  for (const Field& item : field["exposures"].items()) {
    Exposure& exposure = photometry.exposures.emplace_back();
    item["gain"].read(exposure.gain);
    item["vignetting"].read(exposure.vignetting);
    if (item.has("local_gain")) item["local_gain"].read(exposure.local_gain);
  }
  return photometry;
}

Json photometry_json(const Photometry& photometry) {
  Json exposures = Json::array();
  for (const Exposure& exposure : photometry.exposures)
    exposures.push_back(
        {{"gain", exposure.gain}, {"vignetting", exposure.vignetting}, {"local_gain", exposure.local_gain}});
  return {{"checksum", photometry.checksum},
          {"gamma", photometry.response.gamma},
          {"offset", photometry.response.offset},
          {"shoulder", photometry.response.shoulder},
          {"exposures", exposures}};
}

// Each row is run-length encoded: a label, how many cells have it, the next label, and so on.
Raster<int> parse_labels(const Field& rows, int width) {
  Raster<int> labels{width};
  for (const Field& row : rows.items(max_labels / width)) {
    const std::vector<Field> runs = row.items();
    int left = width;
    for (std::size_t i = 0; i + 1 < runs.size(); i += 2) {
      const int length = runs[i + 1].whole(0, left);
      labels.cells.insert(labels.cells.end(), length, runs[i].whole(-1));
      left -= length;
    }
    if (left > 0 || runs.size() % 2 != 0)
      row.refuse("pairs of a label and a length, whose lengths add up to the width");
    ++labels.height;
  }
  return labels;
}

Json labels_json(const Raster<int>& labels) {
  std::vector<std::vector<int>> rows(labels.height);
  for (int y = 0; y < labels.height; ++y) {
    for (int x = 0; x < labels.width; ++x) {
      if (x == 0 || labels.at(x, y) != labels.at(x - 1, y))
        rows[y].insert(rows[y].end(), {labels.at(x, y), 0});
      ++rows[y].back();
    }
  }
  return rows;
}

// A warp has thousands of nodes, so each row is one string of small whole numbers: how x and y differ from
// the node before, in steps.
DisplacementGrid parse_warp(const Field& rows) {
  DisplacementGrid grid;
  for (const Field& row : rows.items()) {
    std::istringstream text(row.text());
    const std::vector<int> steps{std::istream_iterator<int>(text), {}};
    if (grid.height++ == 0) grid.width = static_cast<int>(steps.size() / 2);
    if (!text.eof() || std::ssize(steps) != 2 * grid.width)
      row.refuse("two whole numbers for each node, as many as in the first row");
    Point offset;
    for (std::size_t i = 0; i < steps.size(); i += 2)
      grid.cells.push_back(offset = {offset.x + steps[i] / warp_steps, offset.y + steps[i + 1] / warp_steps});
  }
  return grid;
}

Json warp_json(const DisplacementGrid& grid) {
  std::vector<std::string> rows(grid.height);
  const auto steps = [](double offset) { return std::lround(offset * warp_steps); };
  for (int y = 0; y < grid.height; ++y) {
    for (int x = 0; x < grid.width; ++x) {
      const Point before = x > 0 ? grid.at(x - 1, y) : Point();
      rows[y] += fmt::format("{}{} {}", x > 0 ? " " : "", steps(grid.at(x, y).x) - steps(before.x),
                             steps(grid.at(x, y).y) - steps(before.y));
    }
  }
  return rows;
}

Seams parse_seams(const Field& field) {
  Seams seams{parse_labels(field["rows"], field["width"].whole(1, max_labels)),
              field["projection"].choice<Projection>(1)};
  field["extent"].read(seams.extent);
  field["orientation"].read(seams.orientation);
  seams.checksum = field["checksum"].checksum();
  if (field.has("warps"))
    std::ranges::transform(field["warps"].items(), std::back_inserter(seams.warps), parse_warp);
  return seams;
}

Json seams_json(const Seams& seams) {
  Json json{{"checksum", seams.checksum},  {"projection", name_of(seams.projection)},
            {"extent", seams.extent},      {"orientation", seams.orientation},
            {"width", seams.labels.width}, {"rows", labels_json(seams.labels)}};
  for (const DisplacementGrid& warp : seams.warps) json["warps"].push_back(warp_json(warp));
  return json;
}

PhotoMask parse_mask(const Field& field) {
  PhotoMask mask{field["kind"].choice<MaskKind>(), {}, field["radius_px"].number()};
  for (const Field& item : field["points"].items()) {
    std::array<double, 2> point{};
    item.read(point);
    mask.points.push_back({point[0], point[1]});
  }
  return mask;
}

Json mask_json(const PhotoMask& mask) {
  Json points = Json::array();
  for (const auto& [x, y] : mask.points) points.push_back({x, y});
  return {{"kind", name_of(mask.kind)}, {"radius_px", mask.radius_px}, {"points", points}};
}

Framing parse_framing(const Field& field) {
  Framing framing;
  if (field.has("projection")) framing.projection = field["projection"].choice<Projection>();
  for (const auto& [key, member] : {std::pair{"yaw", &framing.yaw},
                                    {"pitch", &framing.pitch},
                                    {"roll", &framing.roll},
                                    {"compression", &framing.compression}}) {
    if (field.has(key)) *member = field[key].number();
  }
  if (field.has("fov")) field["fov"].read(framing.fov);
  if (field.has("window")) field["window"].read(framing.window);
  if (field.has("width")) framing.size[0] = field["width"].whole(0);
  if (field.has("height")) framing.size[1] = field["height"].whole(0);
  framing.crop = field.has("crop") && field["crop"].truth();
  framing.fill = field.has("fill") && field["fill"].truth();
  return framing;
}

Json framing_json(const Framing& framing) {
  return {{"projection", name_of(framing.projection)},
          {"yaw", framing.yaw},
          {"pitch", framing.pitch},
          {"roll", framing.roll},
          {"fov", framing.fov},
          {"width", framing.size[0]},
          {"height", framing.size[1]},
          {"window", framing.window},
          {"compression", framing.compression},
          {"crop", framing.crop},
          {"fill", framing.fill}};
}

Layout parse_panorama(const Field& field) {
  Layout layout = parse_layout(field);
  const std::vector<Field> images = field["images"].items();
  for (std::size_t i = 0; i < images.size(); ++i) {
    layout.photos[i].is_shown = !images[i].has("shown") || images[i]["shown"].truth();
    if (images[i].has("masks"))
      std::ranges::transform(images[i]["masks"].items(), std::back_inserter(layout.photos[i].masks),
                             parse_mask);
  }
  if (field.has("framing")) layout.framing = parse_framing(field["framing"]);
  if (field.has("exposure")) layout.exposure_mode = field["exposure"].choice<ExposureMode>();
  if (field.has("stops")) layout.stops = field["stops"].number();
  if (field.has("control_points")) {
    for (const Field& pair : field["control_points"].items())
      layout.control_points.push_back(parse_pair(pair, layout));
  }
  if (field.has("photometry")) layout.photometry = parse_photometry(field["photometry"]);
  if (field.has("seams")) layout.seams = parse_seams(field["seams"]);
  return layout;
}

Json panorama_json(const Layout& layout) {
  Json json = layout_json(layout);
  for (std::size_t i = 0; i < layout.photos.size(); ++i) {
    if (!layout.photos[i].is_shown) json["images"][i]["shown"] = false;
    for (const PhotoMask& mask : layout.photos[i].masks)
      json["images"][i]["masks"].push_back(mask_json(mask));
  }
  if (layout.framing) json["framing"] = framing_json(*layout.framing);
  if (layout.exposure_mode != ExposureMode::automatic) json["exposure"] = name_of(layout.exposure_mode);
  if (layout.stops != 0) json["stops"] = layout.stops;
  if (layout.photometry) json["photometry"] = photometry_json(*layout.photometry);
  for (const PhotoPair& pair : layout.control_points) json["control_points"].push_back(pair_json(pair));
  if (layout.seams) json["seams"] = seams_json(*layout.seams);
  return json;
}

}  // namespace

Project parse_project_json(std::string_view text) {
  const JsonValue json = parse_document(text, "project", format_version);
  const Field root(json);
  Project project;
  project.projection = root["projection"].choice<Projection>();
  std::map<int, std::string> names;  // by index
  std::size_t label_count = 0;
  for (const Field& panorama : root["panoramas"].items()) {
    const Layout& layout = project.layouts.emplace_back(parse_panorama(panorama));
    // A few bytes of runs can stand for many labels, so their total is bounded too.
    label_count += layout.seams ? layout.seams->labels.cells.size() : 0;
    if (label_count > max_labels) panorama["seams"].refuse("smaller");
    const std::vector<Field> images = panorama["images"].items();
    for (std::size_t i = 0; i < images.size(); ++i) {
      const PlacedPhoto& photo = layout.photos[i];
      if (names.emplace(photo.index, photo.name).first->second != photo.name)
        images[i]["index"].refuse("unlike any other file's");
    }
  }
  if (project.layouts.empty()) root["panoramas"].refuse("a list of at least one panorama");
  for (const Field& photo : root["left_out"].items()) {
    project.left_out.push_back({photo["path"].path(), photo["reason"].text(), photo["index"].whole(-1)});
  }
  return project;
}

std::string project_json(const Project& project) {
  Json json{{"format", "pixmoor-project"},
            {"version", format_version},
            {"projection", name_of(project.projection)},
            {"panoramas", Json::array()},
            {"left_out", Json::array()}};
  for (const Layout& layout : project.layouts) json["panoramas"].push_back(panorama_json(layout));
  for (const LeftOut& photo : project.left_out) {
    json["left_out"].push_back(
        {{"path", path_json(photo.name)}, {"index", photo.index}, {"reason", photo.reason}});
  }
  return document_text(json);
}

}  // namespace pixmoor
