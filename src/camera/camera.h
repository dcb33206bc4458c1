// The camera model: a pose, a lens projection from lens_models.h, and six intrinsic parameters.
//   pixel = centre + radial_factor(|ideal|) * ideal,  ideal = focal * lens_magnification(ray) * (ray.x,
//   ray.y)
#pragma once

#include <optional>

#include "base/linear_algebra.h"
#include "camera/lens.shared.h"
#include "pixmoor/project.h"

namespace pixmoor {

/// Indices of the parameters that Camera::intrinsic() gives. The tilt is for flat scenes. It is the plane's
/// vanishing line in the camera's frame, which no shift, turn or scaling of the plane changes.
enum class Intrinsic : std::uint8_t {
  focal,
  distortion,
  linear_distortion,
  cubic_distortion,
  centre_x,
  centre_y,
  tilt_x,
  tilt_y
};
inline constexpr int intrinsic_count = 8;

/// Whether the lens can see 90 degrees from its axis.
inline bool is_fisheye(Lens lens) { return kernels::widest_cosine(static_cast<int>(lens)) < 0; }
/// How many focal lengths from the centre a lens shows a ray at that angle from its axis, and the inverse.
double lens_radius(Lens lens, double angle);
double lens_angle(Lens lens, double radius);

/// A camera that turns about the panorama's origin, or that sees the plane z = 1.
struct Camera {
  int width = 0;
  int height = 0;
  double focal = 0;       ///< In a flat scene it is the same for all, and only sets the plane's unit.
  double distortion = 0;  ///< This and the members after `is_flat` are as in PlacedPhoto.
  /// From the camera's frame to the panorama's: a rotation, or in a flat scene any matrix of determinant 1.
  Matrix3 pose{};
  Lens lens = Lens::rectilinear;
  bool is_flat = false;
  std::array<double, 2> odd_distortion{};
  Point centre_offset{};
  double circle_radius = 0;

  double intrinsic(Intrinsic which) const;
  void set_intrinsic(Intrinsic which, double value);

  Point centre() const { return {(width - 1) / 2.0 + centre_offset.x, (height - 1) / 2.0 + centre_offset.y}; }
  double diagonal() const { return 2 * std::sqrt(squared_half_diagonal()); }
  double squared_half_diagonal() const { return (1.0 * width * width + 1.0 * height * height) / 4; }
  Vector3 axis() const { return pose.column(2); }
  Matrix3 inverse_pose() const { return pose.adjugate(); }
  /// At the photo's centre, for each radian or unit of the plane.
  double pixels_per_unit() const { return is_flat ? focal * std::pow(std::abs(pose.values[8]), 1.5) : focal; }

  /// The distance from the centre up to which pixels are used. It is infinite if only the frame limits them.
  double usable_radius() const;
  /// Whether a point lies within both the frame and that radius.
  bool contains(Point pixel) const {
    return pixel.x >= -0.5 && pixel.y >= -0.5 && pixel.x <= width - 0.5 && pixel.y <= height - 0.5 &&
           (!has_circle() || std::sqrt(squared_distance(pixel, centre())) <= usable_radius());
  }
  bool has_circle() const { return circle_radius > 0 || is_fisheye(lens); }

  /// The factor by which distortion moves an ideal point at this squared radius, in half diagonals.
  double radial_factor(double squared_radius) const {
    return kernels::radial_factor(odd_distortion[0], distortion, odd_distortion[1],
                                  odd_distortion[0] != 0 || odd_distortion[1] != 0, squared_radius);
  }

  /// Where a ray of the camera's frame appears, unless the lens cannot reach it.
  std::optional<Point> project_local(Vector3 ray) const {
    const int model = static_cast<int>(lens);
    if (!kernels::lens_reaches(model, ray.x, ray.y, ray.z)) return std::nullopt;
    const double magnification = focal * kernels::lens_magnification(model, ray.x, ray.y, ray.z);
    const Point ideal{ray.x * magnification, ray.y * magnification};
    const double scale = radial_factor(squared_distance(ideal, {}) / squared_half_diagonal());
    return Point{centre().x + ideal.x * scale, centre().y + ideal.y * scale};
  }
  /// The inverse: a pixel's ray in the camera's frame. Its x and y are those of the ideal point.
  Vector3 local_ray(Point pixel) const;

  // The same in the panorama's frame.
  std::optional<Point> project(Vector3 direction) const { return project_local(inverse_pose() * direction); }
  Vector3 ray(Point pixel) const { return pose * local_ray(pixel); }
  bool sees(Vector3 direction) const {
    const std::optional<Point> pixel = project(direction);
    return pixel && contains(*pixel);
  }
};

}  // namespace pixmoor
