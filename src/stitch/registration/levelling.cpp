// Automatic straightening, or wave correction in OpenCV's terms (Brown and Lowe, "Automatic Panoramic Image
// Stitching using Invariant Features", IJCV 2007, section 5). The vertical u is the unit vector that
// minimises
//   sum of (u . x)^2 + pitch_weight * (u . z)^2
// over the cameras' horizontal axes x and optical axes z. The second term is an addition to their method. A
// gimbal's angles overrule it, and so does strong evidence from the scene's vertical lines.
#include "stitch/registration/levelling.h"

#include <algorithm>

#include "camera/footprint.h"
#include "estimators/linear_solvers.h"
#include "stitch/hints/gimbal.h"
#include "stitch/hints/plainest_longitude.h"
#include "stitch/hints/vertical_lines.h"

namespace pixmoor {
namespace {

Vector3 mean_axis(const std::vector<Camera>& cameras, int axis) {
  Vector3 sum;
  for (const Camera& camera : cameras) sum = sum + camera.pose.column(axis);
  return sum * (1.0 / static_cast<double>(cameras.size()));
}

/// How many times brighter the views are above the horizon of `down` than below it.
double brightness_above(Vector3 down, std::span<const Preview> previews) {
  constexpr int stride = 4;
  std::array<double, 2> sums{1, 1};
  std::array<double, 2> counts{1, 1};
  for (const Preview& preview : previews) {
    const Raster<std::uint8_t>& grey = preview.grey();
    for (int y = 0; y < grey.height; y += stride) {
      for (int x = 0; x < grey.width; x += stride) {
        if (grey.at(x, y) == 0) continue;
        const int side = dot(preview.ray({1.0 * x, 1.0 * y}), down) > 0 ? 1 : 0;
        sums[side] += grey.at(x, y);
        ++counts[side];
      }
    }
  }
  return sums[0] / counts[0] / (sums[1] / counts[1]);
}

// The photos' own down, unless they all lie on their sides. That shows in a ring that would otherwise pass
// through both poles. A Ricoh Theta's frame has a black strip under its discs, and the ground between them.
Vector3 rough_down(const std::vector<Camera>& cameras, std::span<const Preview> previews) {
  const Camera& first = cameras[0];
  if (cameras.size() == 2 && first.circle_radius > 0 && first.centre_offset.y < -0.04 * first.height &&
      first.centre_offset.x * cameras[1].centre_offset.x < -first.circle_radius * first.circle_radius / 2)
    return first.pose.column(0) * (first.centre_offset.x < 0 ? 1 : -1);
  const Vector3 right = mean_axis(cameras, 0);
  if (length(mean_axis(cameras, 1)) > 0.3 || length(right) < 0.9) return mean_axis(cameras, 1);
  return right * (brightness_above(right, previews) < 1 ? -1 : 1);
}

// People rarely roll a camera, so the vertical is at right angles to every camera's horizontal axis. That
// leaves it undetermined in a vertical or a narrow sweep, where a weak prior that cameras face the horizon
// decides.
AxesPrior prior_from_axes(const std::vector<Camera>& cameras, std::span<const Preview> previews = {}) {
  const double share = 1.0 / static_cast<double>(cameras.size());
  const Vector3 photos_down = rough_down(cameras, previews);
  AxesPrior prior{photos_down};
  for (int pass = 0; pass < 2; ++pass) {
    const Vector3 down = prior.down;
    prior = {};
    Matrix3 scatter{{}};
    for (const Camera& camera : cameras) {
      // A photo that is stored on its side has its y axis horizontal.
      const Vector3 x = camera.pose.column(0);
      const Vector3 y = camera.pose.column(1);
      const Vector3 horizontal = std::abs(dot(x, down)) > std::abs(dot(y, down)) + 0.5 * length(down) ? y : x;
      add_outer_product(prior.roll, horizontal, horizontal, share);
      add_outer_product(prior.pitch, camera.axis(), camera.axis(), share);
      add_outer_product(scatter, horizontal, horizontal);
      add_outer_product(scatter, camera.axis(), camera.axis(), pitch_weight);
    }
    prior.down = smallest_eigenvector(scatter);
  }
  if (dot(prior.down, photos_down) < 0) prior.down = prior.down * -1;
  return prior;
}

// A narrow sweep that looks steeply up a wall would become a fan with bowed cornices, and its lines might as
// well be those of a roof. So it keeps its converging verticals, as one photo would, and only loses its roll.
Vector3 without_steep_pitch(Vector3 down, const std::vector<Camera>& cameras, const AxesPrior& prior) {
  constexpr double max_pitch = radians(15);
  constexpr double narrow_yaw = radians(15);  // the root mean square, from the middle
  Vector3 axes;
  for (const Camera& camera : cameras) axes = axes + camera.axis();
  const Vector3 level_axes = axes - prior.down * dot(axes, prior.down);
  if (length(level_axes) < 0.25 * static_cast<double>(cameras.size())) return down;
  const Vector3 ahead = normalized(level_axes);
  const bool is_narrow = dot(ahead, prior.roll * ahead) < narrow_yaw * narrow_yaw;
  const double pitch = dot(down, ahead);
  return is_narrow && std::abs(pitch) > max_pitch ? normalized(down - ahead * pitch) : down;
}

Vector3 find_down(const std::vector<Camera>& cameras, std::span<const ViewHints* const> hints,
                  std::span<const Preview> previews) {
  if (const std::optional<Matrix3> frame = gimbal_frame(cameras, hints)) return frame->column(1);
  const AxesPrior prior = prior_from_axes(cameras, previews);
  const std::optional<Vector3> down = previews.empty() ? std::nullopt : down_from_lines(previews, prior);
  return down ? without_steep_pitch(*down, cameras, prior) : prior.down;
}

void rotate_all(std::vector<Camera>& cameras, const Matrix3& rotation) {
  for (Camera& camera : cameras) camera.pose = rotation * camera.pose;
}

}  // namespace

Vector3 down_from_axes(const std::vector<Camera>& cameras) { return prior_from_axes(cameras).down; }

void level(std::vector<Camera>& cameras, std::span<const ViewHints* const> hints) {
  std::vector<Preview> previews;
  for (std::size_t i = 0; i < hints.size(); ++i) previews.emplace_back(cameras.at(i), hints[i]->preview);
  const Vector3 down = find_down(cameras, hints, previews);
  const Matrix3& first = cameras.front().pose;
  const Vector3 right = cross(down, first.column(2));
  // Only a camera that looks straight up or down has no heading of its own.
  const Vector3 x = normalized(dot(right, right) > 1e-6 ? right : cross(down, first.column(1)));
  const Matrix3 to_level = Matrix3::from_rows(x, down, cross(x, down));
  rotate_all(cameras, to_level);

  std::optional<double> middle = middle_longitude(cameras);
  if (!middle) middle = plainest_longitude(previews, to_level).value_or(-pi) + pi;
  rotate_all(cameras, rotation_about({0, -*middle, 0}));
}

}  // namespace pixmoor
