#include "stitch/hints/preview.h"

#include <algorithm>

#include "base/fail.h"
#include "estimators/reprojection.h"
#include "imgproc/geometry/shrink.h"

namespace pixmoor {

Preview::Preview(const Camera& camera, Raster<std::uint8_t> grey)
    : camera_(camera),
      grey_(std::move(grey)),
      pixel_size_{1.0 * camera.width / std::max(1, grey_.width),
                  1.0 * camera.height / std::max(1, grey_.height)},
      half_view_(camera.focal > 0 ? lens_angle(camera.lens, camera.diagonal() / 2 / camera.focal) : pi) {
  if (grey_.width < 0 || grey_.height < 0 ||
      std::ssize(grey_.cells) != std::int64_t{grey_.width} * grey_.height)
    fail<InputError>("a preview of {}x{} has {} cells", grey_.width, grey_.height, grey_.cells.size());
  if (camera.has_circle()) hide_rim();
}

// The rim of a round image is dark and soft, and at 90 degrees from the axis it would pass for a straight
// line.
void Preview::hide_rim() {
  const double radius = 0.95 * camera_.usable_radius();
  const Point centre = camera_.centre();
  for (int y = 0; y < grey_.height; ++y) {
    const double squared_reach = radius * radius - std::pow(rescaled(y, pixel_size_.y) - centre.y, 2);
    for (int x = 0; x < grey_.width; ++x) {
      if (std::pow(rescaled(x, pixel_size_.x) - centre.x, 2) > squared_reach) grey_.at(x, y) = 0;
    }
  }
}

Vector3 Preview::ray(Point at) const {
  return normalized(camera_.ray({rescaled(at.x, pixel_size_.x), rescaled(at.y, pixel_size_.y)}));
}

std::vector<Vector3> Preview::rays(std::vector<Point> points) const {
  for (Point& at : points) at = {rescaled(at.x, pixel_size_.x), rescaled(at.y, pixel_size_.y)};
  std::vector<Vector3> all = unit_rays(camera_, points);
  for (Vector3& ray : all) ray = camera_.is_flat ? normalized(camera_.pose * ray) : camera_.pose * ray;
  return all;
}

std::optional<int> Preview::level_towards(Vector3 direction) const {
  const std::optional<Point> pixel = camera_.project(direction);
  if (grey_.cells.empty() || !pixel || !camera_.contains(*pixel)) return std::nullopt;
  const int level = grey_.at(std::min(static_cast<int>((pixel->x + 0.5) / pixel_size_.x), grey_.width - 1),
                             std::min(static_cast<int>((pixel->y + 0.5) / pixel_size_.y), grey_.height - 1));
  return level > 0 ? std::optional(level) : std::nullopt;
}

bool Preview::may_overlap(const Preview& other) const {
  // The margin is for distortion, and for an optical centre that is off the middle.
  const double reach = std::min(pi, 1.25 * (half_view_ + other.half_view_));
  return dot(camera_.axis(), other.camera_.axis()) >= std::cos(reach) - 1e-9;
}

}  // namespace pixmoor
