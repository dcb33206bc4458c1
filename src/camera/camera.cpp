// The camera model's inverse, which only the host needs.
#include "camera/camera.h"

#include <limits>

namespace pixmoor {
namespace {

using kernels::max_squared_radius;
using std::sqrt, std::tan;

double lens_depth(Lens lens, double r) {
#define LENS_CASE(number, name, hugin, cosine, magnification, slope, depth) \
  if (lens == Lens::name) return depth;
  PIXMOOR_LENS_MODELS(LENS_CASE)
#undef LENS_CASE
  return 0;
}

/// The radius at which a lens shows the widest ray that it reaches.
double widest_radius(Lens lens) {
#define LENS_CASE(number, name, hugin, cosine, magnification, slope, depth) \
  lens_radius(Lens::name, std::acos(double{cosine})),
  static const std::array radii{PIXMOOR_LENS_MODELS(LENS_CASE)};
#undef LENS_CASE
  return radii.at(static_cast<std::size_t>(lens));
}

/// The radius times the derivative of Camera::radial_factor by the radius.
double radial_growth(const Camera& camera, double squared_radius) {
  if (squared_radius >= max_squared_radius) return 0;
  const auto [linear, cubic] = camera.odd_distortion;
  const double even = 2 * camera.distortion * squared_radius;
  return linear == 0 && cubic == 0 ? even
                                   : even + sqrt(squared_radius) * (linear + 3 * cubic * squared_radius);
}

}  // namespace

double lens_radius(Lens lens, double angle) {
  return std::sin(angle) *
         kernels::lens_magnification(static_cast<int>(lens), std::sin(angle), 0.0, std::cos(angle));
}

double lens_angle(Lens lens, double radius) {
  radius = std::clamp(radius, 1e-12, widest_radius(lens));
  return std::atan2(radius, lens_depth(lens, radius));
}

double Camera::intrinsic(Intrinsic which) const {
  const std::array all{focal,
                       distortion,
                       odd_distortion[0],
                       odd_distortion[1],
                       centre_offset.x,
                       centre_offset.y,
                       pose.values[6] / pose.values[8],
                       pose.values[7] / pose.values[8]};
  return all.at(static_cast<std::size_t>(which));
}

void Camera::set_intrinsic(Intrinsic which, double value) {
  if (which >= Intrinsic::tilt_x) {
    Matrix3 tilt;
    tilt.values.at(which == Intrinsic::tilt_x ? 6 : 7) = value - intrinsic(which);
    pose = pose * tilt;
    return;
  }
  const std::array all{&focal,           &distortion,     odd_distortion.data(), &odd_distortion[1],
                       &centre_offset.x, &centre_offset.y};
  *all.at(static_cast<std::size_t>(which)) = value;
}

double Camera::usable_radius() const {
  if (!has_circle() || focal == 0)
    return circle_radius > 0 ? circle_radius : std::numeric_limits<double>::infinity();
  // The default stops just short of 90 degrees, so that a level camera sees neither pole.
  const double widest = focal * (circle_radius > 0 ? widest_radius(lens) : lens_radius(lens, pi / 2 - 1e-6));
  const double distorted = widest * radial_factor(widest * widest / squared_half_diagonal());
  return circle_radius > 0 ? std::min(circle_radius, distorted) : distorted;
}

Vector3 Camera::local_ray(Point pixel) const {
  // Newton's method finds the scale that undoes the distortion. It starts from the answer to first order.
  const double squared_radius = squared_distance(pixel, centre()) / squared_half_diagonal();
  double scale = 2 - radial_factor(squared_radius);
  for (int i = 0; i < 12; ++i) {
    const double squared = squared_radius * scale * scale;
    const double factor = radial_factor(squared);
    const double step = (scale * factor - 1) / std::max(0.1, factor + radial_growth(*this, squared));
    scale -= step;
    if (i > 0 && std::abs(step) < 1e-5) break;  // the error is now about the square of that
  }
  const Point ideal{(pixel.x - centre().x) * scale, (pixel.y - centre().y) * scale};
  if (!is_fisheye(lens)) return {ideal.x, ideal.y, focal};
  const double radius = std::max(1e-12, sqrt(squared_distance(ideal, {})) / focal);
  const double reached = std::min(radius, widest_radius(lens));
  return {ideal.x, ideal.y, focal * lens_depth(lens, reached) * radius / reached};
}

}  // namespace pixmoor
