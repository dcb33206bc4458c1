// Validates a rig, and reads and writes its JSON file. Version 2 adds optional members to version 1.
#include "video/calibration/rig.h"

#include <nlohmann/json.hpp>
#include <sstream>

#include "base/file.h"
#include "base/warn.h"
#include "colour/video_format.h"
#include "io/overwrite_rule.h"
#include "io/text_file.h"
#include "pixmoor/video_files.h"
#include "stitch/project/layout.h"
#include "stitch/project/layout_json.h"

namespace pixmoor {
namespace {

constexpr int format_version = 2;
constexpr int max_seam_side = 2048;

// Run-length encodes a seam mask, starting with a run of hidden pixels. The lengths form one string, since a
// JSON list would take a line for each number.
Json seam_json(const Image& seam) {
  std::string runs;
  bool is_shown = false;
  int length = 0;
  for (int i = 0; i < seam.width() * seam.height(); ++i, ++length) {
    if ((seam.row(i / seam.width())[i % seam.width()] != 0) == is_shown) continue;
    runs += fmt::format("{} ", std::exchange(length, 0));
    is_shown = !is_shown;
  }
  return {{"width", seam.width()}, {"height", seam.height()}, {"runs", runs + std::to_string(length)}};
}

Image parse_seam(const Field& field) {
  Image seam({field["width"].whole(1, max_seam_side), field["height"].whole(1, max_seam_side)});
  std::istringstream runs(field["runs"].text());
  runs.imbue(std::locale::classic());
  int left = seam.width() * seam.height();
  std::uint8_t* next = seam.row(0);
  int length = 0;
  for (bool is_shown = false; runs >> length && length >= 0 && length <= left; is_shown = !is_shown) {
    next = std::fill_n(next, length, is_shown ? 255 : 0);
    left -= length;
  }
  if (left > 0 || !runs.fail() || !runs.eof())
    field["runs"].refuse("lengths that add up to the width times the height");
  return seam;
}

// A rig keeps only the cameras. Its exposure follows the video, and its seams run midway.
Rig rig_of_hugin_project(const std::filesystem::path& path) {
  const Project project = Project::load(path);
  const Layout& layout = project.layouts[0];
  if (project.layouts.size() > 1 || layout.photos.size() < 2 || layout.photos.size() > max_rig_cameras)
    fail<InputError>("{}: a rig needs one panorama of 2 to {} photos", path.string(), max_rig_cameras);
  return {{layout.model, layout.rms_px, layout.photos, layout.overlaps}};
}

}  // namespace

void require_camera_count(std::size_t count) {
  if (count < 2 || count > max_rig_cameras)
    fail<InputError>("a rig has 2 to {} cameras, not {}", max_rig_cameras, count);
}

void require_input_count(std::size_t count) {
  if (count != 1) require_camera_count(count);
}

void require_mask(const Image& mask, const std::string& name) {
  if (mask.shape().empty()) return;
  if (mask.shape().pixel_bytes() != 1) fail<InputError>("the mask of {} must have one u8 a pixel", name);
  for (int y = 0; y < mask.height(); ++y) {
    if (std::count(mask.row(y), mask.row(y) + mask.width(), 0) < mask.width()) return;
  }
  fail<InputError>("the mask of {} hides all of it", name);
}

std::vector<int> inputs_of(const Rig& rig) {
  const auto share_a_frame = [](const PlacedPhoto& a, const PlacedPhoto& b) {
    const double apart =
        std::hypot(a.centre_offset[0] - b.centre_offset[0], a.centre_offset[1] - b.centre_offset[1]);
    return a.index == b.index && a.width == b.width && a.height == b.height && a.circle_radius_px > 0 &&
           apart > a.circle_radius_px;
  };
  std::vector<int> inputs;
  for (std::size_t i = 0; i < rig.photos.size(); ++i)
    inputs.push_back(i == 0 ? 0 : inputs.back() + (share_a_frame(rig.photos[i - 1], rig.photos[i]) ? 0 : 1));
  return inputs;
}

std::string camera_name(int camera, const std::string& name) {
  return name.empty() ? fmt::format("camera {}", camera + 1)
                      : fmt::format("camera {} ({})", camera + 1, public_name(name));
}

std::vector<Camera> cameras_of(const Rig& rig) {
  const int count = static_cast<int>(rig.photos.size());
  require_camera_count(count);
  if (!rig.looks.empty() && std::ssize(rig.looks) != count)
    fail<InputError>("the rig has {} cameras, but {} looks", count, rig.looks.size());
  for (int i = 0; i < std::ssize(rig.looks); ++i) {
    const auto& [vignetting, seam] = rig.looks[i];
    const std::string name = camera_name(i, rig.photos[i].name);
    if (!is_valid_vignetting(vignetting)) fail<InputError>("{}: its vignetting is not valid", name);
    if (seam.shape().pixel_bytes() != 1 || std::max(seam.width(), seam.height()) > max_seam_side)
      fail<InputError>("{}: its seam must have one u8 a pixel, and up to {} pixels a side", name,
                       max_seam_side);
  }
  for (const Overlap& overlap : rig.overlaps) {
    if (std::min(overlap.a, overlap.b) < 0 || std::max(overlap.a, overlap.b) >= count ||
        overlap.a == overlap.b)
      fail<InputError>("the rig has no overlap ({}, {}) among its {} cameras", overlap.a, overlap.b, count);
  }
  return cameras_of(static_cast<const Layout&>(rig));
}

void require_fit(const Rig& rig, std::span<const VideoInput> inputs) {
  require_camera_count(rig.photos.size());
  const std::vector<int> owners = inputs_of(rig);
  const auto camera_of = [&](int input) -> const PlacedPhoto& {
    return rig.photos[std::ranges::find(owners, input) - owners.begin()];
  };
  const int known = owners.back() + 1;
  const int given = static_cast<int>(inputs.size());
  const std::string size = fmt::format(
      "the rig has {} cameras{}", owners.size(),
      known < std::ssize(owners) ? fmt::format(" from {} input{}", known, known > 1 ? "s" : "") : "");
  if (given < known)
    fail<InputError>("{}, but {} has no input", size, camera_name(given, camera_of(given).name));
  if (given > known)
    fail<InputError>("{}, and no place for {}", size, camera_name(known, inputs[known].name));
  for (int i = 0; i < known; ++i) {
    const VideoFormat& format = inputs[i].format;
    const PlacedPhoto& camera = camera_of(i);
    const bool has_height = format.height == camera.height;
    if (has_height && std::abs(display_width(format) - camera.width) <= (format.pixel_aspect != 1 ? 1 : 0))
      continue;
    if (has_height && format.width == camera.width) {
      warn("rig_aspect",
           "{} has a pixel aspect ratio of {:.3g}, but the rig takes its pixels for square; calibrate again",
           camera_name(i, inputs[i].name), format.pixel_aspect);
      continue;
    }
    fail<InputError>(
        "{} is {}x{}, but the rig has a camera of {}x{} there; give the inputs in the rig's order, or "
        "calibrate again",
        camera_name(i, inputs[i].name), display_width(format), format.height, camera.width, camera.height);
  }
}

Rig Rig::load(const std::filesystem::path& path) {
  if (lowercase_extension(path) == ".pto") return rig_of_hugin_project(path);
  Rig rig;
  parse_text_file(path, [&](const std::string& text) {
    const JsonValue json = parse_document(text, "rig", format_version);
    const Field root(json);
    rig = {parse_layout(root)};
    require_camera_count(rig.photos.size());
    for (PlacedPhoto& photo : rig.photos) photo.name = public_name(photo.name);
    for (const Field& image : root["images"].items()) {
      RigCameraLook& look = rig.looks.emplace_back();
      if (image.has("vignetting")) image["vignetting"].read(look.vignetting);
      if (image.has("seam")) look.seam = parse_seam(image["seam"]);
    }
    cameras_of(rig);
  });
  return rig;
}

void Rig::save(const std::filesystem::path& path) const {
  cameras_of(*this);
  Json json{{"format", "pixmoor-rig"}, {"version", format_version}};
  json.update(layout_json(*this));
  const std::vector<int> inputs = inputs_of(*this);
  for (std::size_t i = 0; i < photos.size(); ++i) {
    Json& image = json["images"][i];
    image["path"] = path_json(public_name(photos[i].name));
    image["index"] = inputs[i];
    if (looks.empty()) continue;
    image["vignetting"] = looks[i].vignetting;
    if (!looks[i].seam.shape().empty()) image["seam"] = seam_json(looks[i].seam);
  }
  require_replaceable(path);
  write_file(path, document_text(json));
}

}  // namespace pixmoor
