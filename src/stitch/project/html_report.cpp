#include "stitch/project/html_report.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "camera/footprint.h"
#include "io/image/image_writer.h"
#include "pixmoor/names.h"

namespace pixmoor {
namespace {

using nlohmann::json;

constexpr std::string_view page =
#include "stitch/project/report_page.html.inc"
    ;

std::string base64(const Bytes& bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - at);
    unsigned group = 0;
    for (std::size_t i = 0; i < count; ++i) group |= bytes[at + i] << (16 - 8 * i);
    for (std::size_t i = 0; i < 4; ++i) text += i <= count ? digits[group >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

// Where a photo's pixel lies on the canvas, or null if the projection cannot show it.
json point_on(const Canvas& canvas, const WarpMap& map, Point pixel) {
  const Point point = canvas.pixel_of(map.ray(within_circle(map.camera, pixel)));
  if (!(std::abs(point.x) + std::abs(point.y) < 1e6)) return nullptr;
  return {std::round(10 * point.x + 5) / 10, std::round(10 * point.y + 5) / 10};
}

json outline_on(const Canvas& canvas, const WarpMap& map) {
  const Camera& camera = map.camera;
  constexpr int steps = 24;
  constexpr std::array<Point, 5> corners{{{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}}};
  json points = json::array();
  for (int i = 0; i <= 4 * steps; ++i) {
    const int side = std::min(i / steps, 3);
    const double along = 1.0 * i / steps - side;
    points.push_back(
        point_on(canvas, map,
                 {camera.width * std::lerp(corners[side].x, corners[side + 1].x, along) - 0.5,
                  camera.height * std::lerp(corners[side].y, corners[side + 1].y, along) - 0.5}));
  }
  return points;
}

/// An SVG path along the borders between the cells of the label map, in cells.
std::string seam_path(const Composition& plan) {
  const Canvas& grid = plan.grid;
  const auto label_at = [&](int x, int y) {
    const int middle = plan.labels.side / 2;
    return kernels::fine_label(plan.labels.words.data(), grid.width, x * kernels::most_parts + middle,
                               y * kernels::most_parts + middle);
  };
  std::string path;
  for (int y = 0; y < grid.height; ++y) {
    for (int x = 0; x < grid.width; ++x) {
      const int own = label_at(x, y);
      const auto differs = [&](int other) { return own >= 0 && other >= 0 && other != own; };
      if (x > 0 && differs(label_at(x - 1, y))) path += fmt::format("M{},{}v1", x, y);
      if (y > 0 && differs(label_at(x, y - 1))) path += fmt::format("M{},{}h1", x, y);
    }
  }
  return path;
}

}  // namespace

HtmlReport::HtmlReport(const Project& project, const std::vector<StageTime>& timings,
                       const DeviceInfo& device)
    : data_(std::make_shared<json>(json{{"device", device.name + " (" + device.id + ")"},
                                        {"panoramas", json::array()},
                                        {"left_out", json::array()},
                                        {"timings", json::array()}})) {
  for (const LeftOut& photo : project.left_out)
    (*data_)["left_out"].push_back(json::array({photo.name, photo.reason}));
  for (const StageTime& time : timings)
    (*data_)["timings"].push_back(json::array({time.stage, time.milliseconds}));
}

void HtmlReport::add(const Panorama& panorama, const Composition& plan, const Image& preview, double scale) {
  json photos;
  // A photo that is not shown keeps its place in the list.
  for (const PlacedPhoto& photo : panorama.photos) {
    photos.push_back({{"name", photo.name},
                      {"focal_px", photo.focal_px},
                      {"distortion", photo.distortion},
                      {"stops", 0},
                      {"centre", nullptr},
                      {"outline", json::array()}});
  }
  for (std::size_t i = 0; i < plan.positions.size(); ++i) {
    const WarpMap& map = plan.maps[i];
    for (const int position : plan.positions_in(i)) {
      const PlacedPhoto& photo = panorama.photos[position];
      photos[position] = {{"name", photo.name},
                          {"focal_px", photo.focal_px},
                          {"distortion", photo.distortion},
                          {"stops", std::log2(panorama.exposures[position].gain[1])},
                          {"centre", point_on(plan.canvas, map, map.camera.centre())},
                          {"outline", outline_on(plan.canvas, map)}};
    }
  }
  json overlaps = json::array();
  for (const Overlap& overlap : panorama.overlaps) {
    overlaps.push_back(
        {{"a", overlap.a}, {"b", overlap.b}, {"matches", overlap.matches}, {"rms_px", overlap.rms_px}});
  }
  json steps = json::array();
  for (const auto& [x, y, step_px] : plan.worst_steps)
    steps.push_back({{"x", x}, {"y", y}, {"step_px", step_px / scale}});
  (*data_)["panoramas"].push_back({{"jpeg", base64(encode_jpeg(preview, 85,
                                                               {.icc_profile = panorama.metadata.icc_profile,
                                                                .encoding = panorama.metadata.encoding}))},
                                   {"width", preview.width()},
                                   {"height", preview.height()},
                                   {"wraps", plan.canvas.wraps},
                                   {"model", name_of(panorama.model)},
                                   {"projection", name_of(panorama.projection)},
                                   {"rms_px", panorama.rms_px},
                                   {"grid", {plan.grid.width, plan.grid.height}},
                                   {"seams", seam_path(plan)},
                                   {"steps", steps},
                                   {"photos", photos},
                                   {"overlaps", overlaps}});
}

std::string HtmlReport::text() const {
  // File names need not be UTF-8. Every "<" is escaped, so that no name can close the script element.
  std::string data;
  for (const char letter : data_->dump(-1, ' ', false, json::error_handler_t::replace)) {
    letter == '<' ? data += "\\u003c" : data += letter;
  }
  constexpr std::string_view marker = "REPORT_DATA";
  std::string text(page);
  return text.replace(text.find(marker), marker.size(), data);
}

}  // namespace pixmoor
