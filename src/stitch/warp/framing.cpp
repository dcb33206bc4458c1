#include "stitch/warp/framing.h"

#include "base/fail.h"
#include "imgproc/arguments.h"
#include "stitch/project/layout.h"

namespace pixmoor {

Matrix3 orientation_of(const Framing& framing) {
  return rotation_about({0, radians(framing.yaw), 0}) * rotation_about({radians(framing.pitch), 0, 0}) *
         rotation_about({0, 0, radians(framing.roll)});
}

void set_orientation(Framing& framing, const Matrix3& orientation) {
  const Vector3 forward = orientation.column(2);
  framing.yaw = std::atan2(forward.x, forward.z) / radians(1);
  framing.pitch = std::atan2(-forward.y, std::hypot(forward.x, forward.z)) / radians(1);
  framing.roll = 0;
  // At a pole the yaw is arbitrary, and the roll makes up for it.
  const Vector3 right = orientation_of(framing).transposed() * orientation.column(0);
  framing.roll = std::atan2(right.y, right.x) / radians(1);
}

void require_valid(const Framing& framing) {
  require_within(framing.yaw, -360, 360, "`yaw`");
  require_within(framing.pitch, -360, 360, "`pitch`");
  require_within(framing.roll, -360, 360, "`roll`");
  for (const double angle : framing.fov) {
    if (angle != 0) require_within(angle, 0.001, 360, "`fov`");
  }
  require_within(framing.compression, 0, 10, "the framing's compression");
  if (framing.fov[1] > 0 && framing.fov[0] == 0)
    fail<InputError>("`fov` needs an angle across, not only one down");
  const auto [width, height] = framing.size;
  if (width < 0 || height < 0 || (height > 0 && width == 0))
    fail<InputError>("the framing's size cannot be {}x{}", width, height);
  const auto [left, top, right, bottom] = framing.window;
  if (!(left >= 0 && top >= 0 && right > left && bottom > top && right <= 1 && bottom <= 1))
    fail<InputError>("the framing's window must be a left, top, right and bottom from 0 to 1");
}

bool needs_rotation(const StitchOptions& options) {
  return options.full_sphere || options.projection > Projection::planar || options.yaw.value_or(0) != 0 ||
         options.pitch.value_or(0) != 0 || options.fov[0] > 0;
}

std::optional<Framing> framing_of(const Layout& layout, const StitchOptions& options) {
  const bool has_fov = options.fov[0] > 0;
  // Seams are not sought on the last two projections, whose pixels differ too much in size.
  if (!layout.framing && !options.yaw && !options.pitch && !options.roll && !has_fov &&
      options.projection < Projection::panini)
    return std::nullopt;
  if (has_fov && layout.model == Model::flat)
    fail<InputError>("a flat scene has no `fov`; use `model` rotation for one");
  Framing framing = layout.framing.value_or(Framing());
  const Projection projection = options.full_sphere ? Projection::spherical : options.projection;
  const bool is_new_surface = projection != Projection::automatic && projection != framing.projection;
  if (is_new_surface || has_fov || options.full_sphere) {
    const bool keeps_surface =
        projection == Projection::automatic && framing.projection != Projection::spherical;
    framing = {.projection = keeps_surface ? framing.projection : projection,
               .yaw = framing.yaw,
               .pitch = framing.pitch,
               .roll = framing.roll,
               .fov = options.full_sphere ? std::array{360.0, 180.0} : options.fov,
               .compression = framing.compression,
               .crop = framing.crop && !options.full_sphere,
               .fill = framing.fill};
  }
  // A little planet looks down.
  if (is_new_surface && projection == Projection::stereographic && !has_fov &&
      is_full_circle(shown_cameras(layout)))
    framing.pitch = -90;
  framing.yaw = options.yaw.value_or(framing.yaw);
  framing.pitch = options.pitch.value_or(framing.pitch);
  framing.roll = options.roll.value_or(framing.roll);
  return framing;
}

std::vector<Camera> shown_cameras(const Layout& layout) {
  std::vector<Camera> shown;
  const std::vector<Camera> all = cameras_of(layout);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (layout.photos[i].is_shown) shown.push_back(all[i]);
  }
  if (shown.empty()) fail<InputError>("the panorama of {} has no photo that is shown", layout.photos[0].name);
  return shown;
}

OutputFrame plan_frame(std::span<const Camera> cameras, const std::optional<Framing>& framing,
                       const StitchOptions& options) {
  if (!framing) {
    const Canvas canvas = plan_canvas(cameras, options);
    return {canvas, canvas.whole(), options.crop, options.fill};
  }
  const auto [left, top, right, bottom] = framing->window;
  // A width that is asked for is the result's.
  const double width = std::min(std::round(options.width / (right - left)), 1e9);
  const Canvas canvas = plan_canvas(cameras, *framing, static_cast<int>(width));
  const auto pixel = [](double share, int count, int least, int most) {
    return std::clamp(static_cast<int>(std::lround(share * count)), least, most);
  };
  const int x = pixel(left, canvas.width, 0, canvas.width - std::max(options.width, 1));
  const int y = pixel(top, canvas.height, 0, canvas.height - 1);
  const Rect window{x, y,
                    options.width > 0 ? options.width : pixel(right, canvas.width, x + 1, canvas.width) - x,
                    pixel(bottom, canvas.height, y + 1, canvas.height) - y};
  return {canvas, window, options.crop || framing->crop, options.fill || framing->fill};
}

}  // namespace pixmoor
