#include "video/compose/rig_map.h"

#include "stitch/masks.h"
#include "stitch/photo_store.h"
#include "stitch/photometry/tone.h"
#include "stitch/warp/device_map.h"
#include "video/compose/prepared_frames.h"
#include "video/compose/rig_map.launch.h"

namespace pixmoor {
namespace {

using kernels::node_spacing;
using kernels::RigCamera;
using kernels::RigLayer;

/// A two-pass chamfer distance transform with steps of 1 and sqrt(2). Returns each mask pixel's distance to
/// the seam, capped at `reach`.
std::vector<float> distances_to_seam(const Image& seam, float reach) {
  const int width = seam.width();
  const int count = width * seam.height();
  std::vector<float> distances(count, reach);
  for (const int sign : {1, -1}) {
    for (int step = 0; step < count; ++step) {
      const int at = sign > 0 ? step : count - 1 - step;
      for (const auto& [dx, dy] : {std::pair(1, 0), {-1, 1}, {0, 1}, {1, 1}}) {
        const int x = at % width - sign * dx;
        const int y = at / width - sign * dy;
        if (x < 0 || y < 0 || x >= width || y >= seam.height()) continue;
        const float length = dx * dy != 0 ? std::numbers::sqrt2_v<float> : 1;
        const bool is_across = (seam.row(y)[x] != 0) != (seam.row(at / width)[at % width] != 0);
        distances[at] = std::min(distances[at], is_across ? length / 2 : distances[y * width + x] + length);
      }
    }
  }
  return distances;
}

// Appends a camera's signed distance field to `bytes`, in the form that RigCamera::seam describes. Without a
// seam mask the values fall with the distance from the frame's centre, so the most central camera leads.
kernels::Component append_seam(const Camera& camera, const VideoFormat& format, const Image& seam,
                               std::vector<std::uint8_t>& bytes) {
  const bool is_given = !seam.shape().empty();
  const auto cells = [&](int side) {
    return std::max(1, static_cast<int>(side * std::min(1.0, thumbnail_diagonal / camera.diagonal())));
  };
  const int width = is_given ? seam.width() : cells(camera.width);
  const int height = is_given ? seam.height() : cells(camera.height);
  const int offset = static_cast<int>(bytes.size());
  const std::vector<float> distances = distances_to_seam(seam, 15.8F);
  for (int y = 0; y < height; ++y) {
    for (int column = 0; column < width; ++column) {
      const int x = format.mirrored ? width - 1 - column : column;
      const double from_middle =
          std::hypot(x - (width - 1) / 2.0, y - (height - 1) / 2.0) / std::hypot(width, height);
      bytes.push_back(static_cast<std::uint8_t>(is_given ? 128.5 + (seam.row(y)[x] != 0 ? 8 : -8) *
                                                                       distances[y * width + x]
                                                         : 255 - 500 * from_middle));
    }
  }
  const auto across = static_cast<float>(1.0 * width / format.width);
  const auto down = static_cast<float>(1.0 * height / camera.height);
  return {offset, 1, width, 0, width, height, across, down, (across - 1) / 2, (down - 1) / 2};
}

// A cell is hidden if any of its pixels is. The cells are finer than a seam's, since a mask's edge may show.
kernels::Component append_mask(const Camera& camera, const VideoFormat& format, const Image& mask,
                               std::vector<std::uint8_t>& bytes) {
  if (mask.shape().empty()) return {};
  const double scale = std::min(1.0, 2 * thumbnail_diagonal / std::hypot(mask.width(), mask.height()));
  const Image cells = shrink_mask(mask, std::max(1, static_cast<int>(mask.width() * scale)),
                                  std::max(1, static_cast<int>(mask.height() * scale)));
  for (std::uint8_t& cell : std::span(cells.row(0), cells.pitch() * cells.height()))
    cell = cell == 255 ? 1 : 0;
  return append_seam(camera, format, cells, bytes);
}

RigCamera describe_camera(const WarpMap& map, const CameraPicture& picture, const VideoCanvas& view,
                          std::vector<std::uint8_t>& fields, std::vector<float>& displacements) {
  constexpr int max_taps = 8;
  // Moving seams and tracking shift a camera's edge a little, which must not open a black gap.
  constexpr double overreach_diagonals = 0.012;
  const VideoFormat& format = picture.format;
  const double stretch = 1.0 * format.width / map.camera.width;
  const double minification = map.camera.pixels_per_unit() * view.canvas.step.x * std::max(1.0, stretch);
  kernels::Tone tone =
      tone_of({.vignetting = picture.look.vignetting}, video_response(format.encoding.transfer));
  tone.offset *= (kernels::video_white - kernels::video_black) / 255;
  return {.map = to_device_map(map, view.canvas.projection, {format.width, format.height}, format.mirrored,
                               displacements),
          .tone = tone,
          .seam = append_seam(map.camera, format, picture.look.seam, fields),
          .mask = append_mask(map.camera, format, picture.mask, fields),
          .overreach = view.is_covered ? static_cast<float>(overreach_diagonals * map.camera.diagonal()) : 0,
          .turn = {},
          .is_shown = 1,
          .taps = static_cast<int>(std::clamp(std::ceil(minification / 1.5), 1.0, 1.0 * max_taps))};
}

// A rectangle of the panorama's blocks that a camera covers.
struct CameraExtent {
  int camera;
  Rect blocks;
};

// In a 360-degree panorama, a camera that crosses the wrap-around gets an extent at each end. If the two
// would meet, it gets one extent over the whole width.
void add_extents(int camera, const Rect& bounds, const Canvas& canvas, const Rect& area,
                 std::vector<CameraExtent>& extents) {
  const bool goes_round = canvas.wraps && bounds.width + 4 >= canvas.width;
  for (const int turn : canvas.wraps && !goes_round ? std::vector{-2, -1, 0, 1} : std::vector{0}) {
    const int left = goes_round ? area.x : divide_down(bounds.x + turn * canvas.width, 2);
    const Rect blocks = Rect{left, divide_down(bounds.y, 2), goes_round ? area.width : bounds.width / 2 + 1,
                             bounds.height / 2 + 1}
                            .intersection(area);
    if (!blocks.empty()) extents.push_back({camera, blocks});
  }
}

// Divides the area into vertical strips, which alternate between having several cameras and at most one.
std::vector<RigMap::Strip> cut_strips(const Rect& area, std::span<const CameraExtent> extents) {
  std::vector<RigMap::Strip> strips;
  for (int x = area.x; x < area.x + area.width; ++x) {
    const bool is_shared = std::ranges::count_if(extents, [x](const CameraExtent& extent) {
                             return extent.blocks.holds(x, extent.blocks.y);
                           }) > 1;
    if (strips.empty() || strips.back().is_blended != is_shared)
      strips.push_back({{x, area.y, 0, area.height}, is_shared});
    ++strips.back().area.width;
  }
  return strips;
}

}  // namespace

RigMap::RigMap(Stream& stream, std::span<const WarpMap> maps, std::span<const CameraPicture> pictures,
               const VideoCanvas& view, int margin, int slack, bool in_strips)
    : canvas_(view.canvas), turn_reach_(view.turn_reach) {
  const Canvas& canvas = canvas_;
  const int overhang = canvas.wraps ? margin : 0;
  const Rect area{-overhang, 0, divide_up(canvas.width, 2) + 2 * overhang, divide_up(canvas.height, 2)};
  std::vector<std::uint8_t> fields;
  std::vector<float> offsets(2);  // never empty, since some drivers load through a null address
  std::vector<CameraExtent> extents;
  for (int i = 0; i < std::ssize(maps); ++i) {
    cameras_.push_back(describe_camera(maps[i], pictures[i], view, fields, offsets));
    bounds_.push_back(canvas.bounds_of(maps[i], 2 * slack + turn_reach_));
    if (!bounds_.back().empty()) add_extents(i, bounds_.back().grown(2 * margin), canvas, area, extents);
  }
  strips = in_strips ? cut_strips(area, extents) : std::vector<Strip>{{area, true}};
  std::vector<kernels::float4> table;
  for (Strip& strip : strips) {
    strip.first_layer = layers.size();
    for (const auto& [camera, blocks] : extents) {
      if (const Rect part = blocks.intersection(strip.area); !part.empty()) add_layer(camera, part, table);
    }
    strip.layer_count = layers.size() - strip.first_layer;
  }
  // The CPU's sampler reads a row below a field, where that has no weight.
  fields.resize(fields.size() + static_cast<std::size_t>(2 * thumbnail_diagonal) + 8);
  seams = Buffer<std::uint8_t>(stream, fields);
  lines = Buffer<kernels::float4>(stream, table);
  displacements = Buffer<float>(stream, offsets);
  device_layers = Buffer<RigLayer>(stream, layers);
  device_cameras = Buffer<RigCamera>(stream, maps.size());
  nodes = Buffer<kernels::float4>(
      stream,
      layers.empty() ? 0 : layers.back().first_node + layers.back().nodes_across * layers.back().nodes_down);
}

std::size_t RigMap::block_count() const {
  if (layers.empty()) return 0;
  const kernels::Patch& last = layers.back().area;
  return checked_count(last.offset + std::int64_t{last.width} * last.height, "the warped frames");
}

void RigMap::add_layer(int camera, const Rect& blocks, std::vector<kernels::float4>& table) {
  const RigLayer last = layers.empty() ? RigLayer{} : layers.back();
  const RigLayer layer{{blocks.x, blocks.y, blocks.width, blocks.height, static_cast<int>(block_count())},
                       camera,
                       last.first_node + last.nodes_across * last.nodes_down,
                       (blocks.width - 1) / node_spacing + 2,
                       (blocks.height - 1) / node_spacing + 2,
                       static_cast<int>(table.size())};
  layers.push_back(layer);
  for (int i = 0; i < layer.nodes_across; ++i)
    table.push_back(to_table_entry(canvas_.column(2 * (blocks.x + node_spacing * i) + 0.5)));
  for (int i = 0; i < layer.nodes_down; ++i)
    table.push_back(to_table_entry(canvas_.row(2 * (blocks.y + node_spacing * i) + 0.5)));
}

bool RigMap::minifies() const {
  return std::ranges::any_of(cameras_, [](const RigCamera& camera) { return camera.taps > 1; });
}

bool RigMap::covers(std::span<const WarpMap> maps) const {
  for (std::size_t i = 0; i < maps.size(); ++i) {
    Rect seen = canvas_.bounds_of(maps[i], turn_reach_);
    if (canvas_.wraps && (seen.x < bounds_[i].x || bounds_[i].width == canvas_.width))
      seen.x = bounds_[i].width == canvas_.width ? bounds_[i].x : seen.x + canvas_.width;
    if (!seen.empty() && !bounds_[i].holds(seen)) return false;
  }
  return true;
}

void RigMap::set_cameras(Stream& stream, std::span<const WarpMap> maps, const std::vector<bool>& shown,
                         const Matrix3& turn) {
  for (std::size_t i = 0; i < maps.size(); ++i) {
    set_pose(cameras_[i].map, maps[i].camera);
    std::ranges::copy(turn.values, cameras_[i].turn);
    cameras_[i].is_shown = shown[i] ? 1 : 0;
  }
  upload_bytes(stream, cameras_.data(), device_cameras.bytes());
}

void RigMap::make_nodes(Stream& stream) const {
  const int count = static_cast<int>(cameras_.size());
  if (layers.empty()) return;
  if (!is_cpu(stream)) {
    launch_over(stream, std::ranges::max(layers, {}, &RigLayer::nodes_across).nodes_across,
                std::ranges::max(layers, {}, &RigLayer::nodes_down).nodes_down,
                static_cast<int>(layers.size()),
                kernels::MapRig{.cameras = device_cameras,
                                .layers = device_layers,
                                .seams = seams,
                                .displacements = displacements,
                                .lines = lines,
                                .nodes = nodes,
                                .count = count});
    return;
  }
  fill_nodes(stream, [&, fields = seams.on_cpu(stream).data(), offsets = displacements.on_cpu(stream).data()](
                         int camera, kernels::float4 column, kernels::float4 row) {
    return kernels::make_node(cameras_.data(), count, fields, offsets, camera, column, row);
  });
}

}  // namespace pixmoor
