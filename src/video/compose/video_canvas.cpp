#include "video/compose/video_canvas.h"

#include "base/fail.h"
#include "base/integer_math.h"
#include "stitch/masks.h"
#include "stitch/options.h"
#include "stitch/warp/crop.h"
#include "stitch/warp/framing.h"
#include "video/calibration/rig.h"

namespace pixmoor {
namespace {

StitchOptions still_options(const VideoOptions& options) {
  return {.projection = options.projection,
          .full_sphere = options.full_sphere,
          .width = options.crop ? 0 : options.width,
          .crop = options.crop,
          .yaw = options.yaw,
          .pitch = options.pitch,
          .roll = options.roll,
          .fov = options.fov};
}

Canvas plan_whole(const Rig& rig, const VideoOptions& options) {
  StitchOptions still = still_options(options);
  require_valid(still);
  const std::vector<Camera> cameras = cameras_of(rig);
  const std::optional<Framing> framing = framing_of(rig, still);
  if (still.width == 0) {
    const Canvas natural = plan_frame(cameras, framing, still).canvas;
    still.width = round_up(natural.width, natural.wraps ? 4 : 2);
  }
  Canvas canvas = plan_frame(cameras, framing, still).canvas;
  if (!options.full_sphere) canvas.height = round_up(canvas.height, 2);
  return canvas;
}

/// The share of a coarse grid over the canvas that some camera sees. Masks do not count.
double seen_share(const Canvas& canvas, std::span<const Camera> cameras) {
  const Canvas grid = canvas.resampled(128, 64);
  int seen = 0;
  for (int y = 0; y < grid.height; ++y) {
    for (int x = 0; x < grid.width; ++x) {
      const Vector3 direction = grid.orientation * grid.direction(x, y);
      seen +=
          std::ranges::any_of(cameras, [&](const Camera& camera) { return camera.sees(direction); }) ? 1 : 0;
    }
  }
  return 1.0 * seen / (grid.width * grid.height);
}

Rect largest_seen(const Rig& rig, std::span<const Image> masks, const Canvas& canvas) {
  const std::vector<WarpMap> maps = warp_maps_of(rig, canvas);
  std::vector<ImageInfo> blanks(maps.size());
  std::vector<const ImageInfo*> photos;
  for (std::size_t i = 0; i < maps.size(); ++i) {
    const Camera& camera = maps[i].camera;
    const double scale = std::min(1.0, thumbnail_diagonal / camera.diagonal());
    const Shape small{std::max(1, static_cast<int>(camera.width * scale)),
                      std::max(1, static_cast<int>(camera.height * scale)), 3};
    blanks[i].shape = {camera.width, camera.height, 3};
    blanks[i].thumbnail = Image(small);
    std::fill_n(blanks[i].thumbnail.row(0), small.row_bytes() * small.height, 0);
    if (!masks[i].shape().empty())
      blanks[i].thumbnail_mask = shrink_mask(masks[i], small.width, small.height);
    photos.push_back(&blanks[i]);
  }
  return largest_covered(warp_thumbnails(photos, maps, canvas), photos, maps, canvas, canvas.whole());
}

/// How many pixels across and down a turn by that angle can move the points of a rectangle.
Point reach_of_turn(const Canvas& canvas, const Rect& rect, double angle) {
  constexpr int steps = 8;
  Point reach;
  for (int i = 0; i < (steps + 1) * (steps + 1); ++i) {
    const int row = i / (steps + 1);
    const Point from{rect.x + (rect.width - 1.0) * (i % (steps + 1)) / steps,
                     rect.y + (rect.height - 1.0) * row / steps};
    Point squares;
    for (const Vector3 axis : {Vector3{angle, 0, 0}, {0, angle, 0}, {0, 0, angle}}) {
      const Point to = canvas.pixel_of(rotation_about(axis) * canvas.direction(from.x, from.y));
      squares.x += std::pow(canvas.wraps ? std::remainder(to.x - from.x, canvas.width) : to.x - from.x, 2);
      squares.y += std::pow(to.y - from.y, 2);
    }
    reach = {std::fmax(reach.x, std::sqrt(squares.x)), std::fmax(reach.y, std::sqrt(squares.y))};
  }
  return {std::min<double>(reach.x, canvas.width), std::min<double>(reach.y, canvas.height)};
}

/// The part of a canvas, scaled to `width` unless that is 0.
Canvas cropped(Canvas canvas, Rect part, int width) {
  canvas.wraps = canvas.wraps && part.width == canvas.width;
  const double scale = width > 0 ? 1.0 * width / part.width : 1;
  canvas.corner = {canvas.corner.x + part.x * canvas.step.x, canvas.corner.y + part.y * canvas.step.y};
  canvas.step = {canvas.step.x / scale, canvas.step.y / scale};
  canvas.width = width > 0 ? width : round_down(part.width, 2);
  canvas.height = round_down(static_cast<int>(std::min(part.height * scale + 1e-6, 1e9)), 2);
  if (canvas.whole().empty()) fail<NoAnswerError>("`crop`: the cameras cover no rectangle wholly");
  return canvas;
}

}  // namespace

bool needs_rotation(const VideoOptions& options) {
  return options.steady || needs_rotation(still_options(options));
}

std::optional<SphereCoverage> VideoCanvas::sphere() const {
  if (!canvas.wraps || canvas.projection != Projection::spherical) return std::nullopt;
  const auto share = [&](double radians) { return radians > canvas.step.y ? radians / pi : 0; };
  return SphereCoverage{share(canvas.corner.y + pi / 2),
                        share(pi / 2 - canvas.corner.y - canvas.height * canvas.step.y)};
}

VideoCanvas plan_video_canvas(const Rig& rig, std::span<const Image> masks, const VideoOptions& options) {
  const std::vector<Camera> cameras = cameras_of(rig);
  if (options.steady && cameras[0].is_flat)
    fail<InputError>(
        "`steady` is for a rig that turns, and this is of a flat scene; calibrate with `model` rotation");
  VideoCanvas view{plan_whole(rig, options)};
  const bool sees_all =
      !cameras[0].is_flat && seen_share(plan_canvas(cameras, {.full_sphere = true}), cameras) == 1;
  if (options.steady) {
    // A turn costs a rig that sees everything nothing. Any other loses this share of a frame at each side.
    constexpr double spared_share = 0.05;
    const Camera& camera = cameras[0];
    view.largest_turn =
        sees_all ? radians(25) : spared_share * std::min(camera.width, camera.height) / camera.focal;
  }
  if ((options.yaw || options.pitch || options.fov[0] > 0) && seen_share(view.canvas, cameras) == 0)
    fail<InputError>("no camera sees the view that `yaw`, `pitch` and `fov` ask for");
  if (options.crop) {
    Rect part = largest_seen(rig, masks, view.canvas);
    if (options.steady && !sees_all) {
      const Point reach = reach_of_turn(view.canvas, part, view.largest_turn);
      const int across = view.canvas.wraps && part.width == view.canvas.width ? 0 : static_cast<int>(reach.x);
      const int down = static_cast<int>(reach.y);
      part = {part.x + across, part.y + down, part.width - 2 * across, part.height - 2 * down};
    }
    view.canvas = cropped(view.canvas, part, options.width);
  }
  view.is_covered = options.crop || sees_all;
  if (options.steady) {
    const Point reach = reach_of_turn(view.canvas, view.canvas.whole(), view.largest_turn);
    view.turn_reach = static_cast<int>(std::ceil(std::max(reach.x, reach.y)));
  }
  return view;
}

}  // namespace pixmoor
