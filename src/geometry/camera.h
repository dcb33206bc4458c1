#pragma once

#include <algorithm>
#include <optional>

#include "geometry/linear.h"

namespace pixmoor {

/// A pinhole camera with radial distortion, centred on its photo, that turns about the panorama's origin.
struct Camera {
  /// Within these bounds the distortion is one-to-one as far as `max_squared_radius`, past the photo's
  /// corners.
  static constexpr double min_distortion = -0.13;
  static constexpr double max_distortion = 0.3;
  /// Beyond this, in half diagonals, the distortion's factor stays constant.
  static constexpr double max_squared_radius = 2.25;

  int width = 0;
  int height = 0;
  double focal = 0;
  double distortion = 0;  ///< As in PlacedPhoto.
  Matrix3 rotation{};     ///< From the camera to the panorama.

  Point centre() const { return {(width - 1) / 2.0, (height - 1) / 2.0}; }
  double diagonal() const { return std::hypot(width, height); }
  double squared_half_diagonal() const { return (1.0 * width * width + 1.0 * height * height) / 4; }
  Vector3 axis() const { return rotation.column(2); }
  bool contains(Point pixel) const {
    return pixel.x >= -0.5 && pixel.y >= -0.5 && pixel.x <= width - 0.5 && pixel.y <= height - 0.5;
  }

  /// A pixel's ray in the camera's frame, with z equal to the focal length.
  Vector3 local_ray(Point pixel) const {
    const double bend = distortion * squared_distance(pixel, centre()) / squared_half_diagonal();
    double scale = 1 - bend;
    for (int i = 0; i < 3; ++i) {
      scale -= (scale * (1 + bend * scale * scale) - 1) / (1 + 3 * bend * scale * scale);
    }
    return {(pixel.x - centre().x) * scale, (pixel.y - centre().y) * scale, focal};
  }

  /// The same in the panorama's frame.
  Vector3 ray(Point pixel) const { return rotation * local_ray(pixel); }

  /// Where a direction of the panorama appears, unless it is behind the camera.
  std::optional<Point> project(Vector3 direction) const {
    const Vector3 local = rotation.transposed() * direction;
    if (!(local.z > 0)) return std::nullopt;
    const Point ideal{focal * local.x / local.z, focal * local.y / local.z};
    const double scale =
        1 + distortion * std::min(squared_distance(ideal, {}) / squared_half_diagonal(), max_squared_radius);
    return Point{centre().x + ideal.x * scale, centre().y + ideal.y * scale};
  }

  bool sees(Vector3 direction) const {
    const std::optional<Point> pixel = project(direction);
    return pixel && contains(*pixel);
  }
};

}  // namespace pixmoor
