#include "stitch/project/hugin_image.h"

#include <limits>
#include <numeric>

#include "base/fail.h"
#include "camera/footprint.h"
#include "estimators/levenberg_marquardt.h"

namespace pixmoor {
namespace {

constexpr double degrees(double angle) { return angle * 180 / pi; }

Matrix3 rotation_of(Vector3 angles) {
  return rotation_about({0, radians(angles.x), 0}) * rotation_about({radians(angles.y), 0, 0}) *
         rotation_about({0, 0, radians(angles.z)});
}

Vector3 angles_of(const Matrix3& rotation) {
  const Vector3 axis = rotation.column(2);
  Vector3 angles{degrees(std::atan2(axis.x, axis.z)),
                 degrees(std::atan2(-axis.y, std::hypot(axis.x, axis.z))), 0};
  const Vector3 right = (rotation_of(angles).transposed() * rotation).column(0);
  angles.z = degrees(std::atan2(right.y, right.x));
  return angles;
}

/// The scale of Hugin's distortion polynomial at the centre, 1 - a - b - c. Our focal length includes it.
double central_scale(const HuginImage& image) { return 1 - image.radial.x - image.radial.y - image.radial.z; }

/// Converts an undistorted radius from our unit, the half diagonal, to Hugin's.
double radius_ratio(const HuginImage& image) {
  return std::hypot(image.width, image.height) / std::min(image.width, image.height) / central_scale(image);
}

// Hugin states the view across the whole frame. Beside a circular picture that may pass what the lens
// reaches, and even 360 degrees, where only the equidistant projection goes on.
double angle_at(Lens lens, double radius) {
  return lens == Lens::fisheye ? radius : lens_angle(lens, radius);
}
double radius_at(Lens lens, double angle) { return lens == Lens::fisheye ? angle : lens_radius(lens, angle); }

void set_focal(HuginImage& image, double focal) {
  const double half_width = image.width / 2.0 / (focal / central_scale(image));
  image.field_of_view = 2 * degrees(angle_at(image.lens, half_width));
}

Camera rotating_camera(const HuginImage& image) {
  const double half_view = radians(image.field_of_view / 2);
  const double scale = central_scale(image);
  const double ratio = radius_ratio(image);
  return {image.width,
          image.height,
          scale * image.width / 2 / radius_at(image.lens, half_view),
          image.radial.y * ratio * ratio / scale,
          rotation_of(image.angles),
          image.lens,
          false,
          {image.radial.z * ratio / scale, image.radial.x * std::pow(ratio, 3) / scale},
          image.shift};
}

Matrix3 shear_of(const HuginImage& image) {
  return {{1, image.shear.x / image.height, 0, image.shear.y / image.width, 1, 0, 0, 0, 1}};
}

/// The homography from a ray that starts at the panorama's origin to the camera's ray that meets it on the
/// plane. Hugin's z axis points backwards.
Matrix3 from_origin(const HuginImage& image) {
  const auto [x, y, z] = image.translation;
  const Vector3 normal = image.plane_normal();
  return Matrix3::from_rows(Vector3{1, 0, 0} - normal * x, Vector3{0, 1, 0} - normal * y,
                            Vector3{0, 0, 1} + normal * z);
}

/// Converts the intrinsics. Hugin's coefficients depend on their own sum, so a fixed-point iteration finds
/// them.
HuginImage with_lens_of(const Camera& camera) {
  HuginImage image{camera.width, camera.height, camera.lens};
  for (int i = 0; i < 100; ++i) {
    const double scale = central_scale(image);
    const double ratio = radius_ratio(image);
    const Vector3 wanted = Vector3{camera.odd_distortion[1] / std::pow(ratio, 3),
                                   camera.distortion / (ratio * ratio), camera.odd_distortion[0] / ratio} *
                           scale;
    image.radial = (image.radial + wanted) * 0.5;
  }
  image.shift = camera.centre_offset;
  set_focal(image, camera.focal);
  return image;
}

using Values = std::vector<double>;

/// Levenberg-Marquardt on the errors in pixels, with derivatives by finite differences. `image_of` makes an
/// image from the values.
template <class ImageOf>
HuginFit fit_image(Values values, const ImageOf& image_of, std::span<const Sighting> sightings) {
  const auto residuals_of = [&](const Values& at) {
    const HuginMap map(image_of(at));
    Values residuals;
    for (const auto& [direction, pixel] : sightings) {
      const Point seen = map.project(direction).value_or(Point{1e6, 1e6});
      residuals.insert(residuals.end(), {seen.x - pixel.x, seen.y - pixel.y});
    }
    return residuals;
  };
  const auto dot_product = [](const Values& a, const Values& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  const HuginImage start = image_of(values);
  const double squared_size = Camera{start.width, start.height}.squared_half_diagonal();
  const auto linearise = [&](const Values& at) {
    constexpr double epsilon = 1e-7;
    const int unknowns = static_cast<int>(at.size());
    const Values residuals = residuals_of(at);
    std::vector<Values> jacobian;
    Linearisation system{NormalEquations(unknowns), dot_product(residuals, residuals)};
    for (int i = 0; i < unknowns; ++i) {
      Values perturbed = at;
      perturbed[i] += epsilon;
      Values& column = jacobian.emplace_back(residuals_of(perturbed));
      std::ranges::transform(column, residuals, column.begin(),
                             [&](double a, double b) { return (a - b) / epsilon; });
      system.equations.rhs[i] = -dot_product(column, residuals);
      for (int k = 0; k <= i; ++k) system.equations.at(i, k) = dot_product(column, jacobian[k]);
      // Some values have no effect on a photo that faces the plane, and only this lets the damping reach
      // them.
      system.equations.at(i, i) += 1e-9 * squared_size;
    }
    return system;
  };
  const auto add = [](Values sum, std::span<const double> change) {
    std::ranges::transform(sum, change, sum.begin(), std::plus());
    return sum;
  };
  levenberg_marquardt(values, linearise, add,
                      {.max_iterations = 300,
                       .tolerance = 0,
                       .sufficient_cost = 0.004,
                       .initial_damping = 1e-6,
                       .min_damping = 1e-15,
                       .damping_decrease = 5,
                       .damping_increase = 4});
  const double worst =
      std::ranges::max(residuals_of(values), {}, [](double error) { return std::abs(error); });
  return {image_of(values), std::abs(worst)};
}

/// Fits Hugin's mosaic model to a homography, over a grid of pixels. The model has a translation, a rotation,
/// a focal length and two shears, which come near any homography but cannot express every one.
HuginFit fit_plane(const Camera& camera, double focal, Point tilt) {
  constexpr int across = 5;
  std::vector<Sighting> sightings;
  for (int i = 0; i < across * across; ++i) {
    const auto [row, column] = std::div(i, across);
    const Point pixel{(camera.width - 1.0) * column / (across - 1),
                      (camera.height - 1.0) * row / (across - 1)};
    sightings.push_back({camera.ray(pixel), pixel});
  }
  const HuginImage start = with_lens_of(camera);
  // The parameters are decoupled: neither tilting nor zooming moves the photo's centre on the plane.
  const auto image_of = [&](const Values& values) {
    std::array<double, 10> all{};
    std::ranges::copy(values, all.begin());
    const auto [yaw, pitch, roll, x, y, log_distance, log_zoom, shear_x, shear_y, radial_step] = all;
    HuginImage image = start;
    image.radial.y += radial_step;
    set_focal(image, focal * std::exp(log_zoom));
    image.angles = {degrees(yaw), degrees(pitch), degrees(roll)};
    image.shear = {shear_x * image.height, shear_y * image.width};
    const Vector3 axis = rotation_of(image.angles).column(2) * std::exp(log_distance + log_zoom);
    image.translation = {x - axis.x, y - axis.y, axis.z - 1};
    return image;
  };
  const Vector3 middle = camera.axis() * (1 / camera.axis().z);
  const Vector3 aside = camera.ray({camera.centre().x + 1, camera.centre().y});
  const Point step{aside.x / aside.z - middle.x, aside.y / aside.z - middle.y};
  const double distance = focal * std::hypot(step.x, step.y);
  return fit_image(
      {tilt.x, tilt.y, std::atan2(step.y, step.x), middle.x, middle.y, std::log(distance), 0, 0, 0, 0},
      image_of, sightings);
}

int quarters_of(int orientation) {
  if (orientation == 1 || orientation == 3) return orientation - 1;
  if (orientation == 6 || orientation == 8) return orientation - 5;
  fail<InputError>("its EXIF orientation mirrors it, which Hugin cannot do");
}

/// Where a point goes when its photo is turned anticlockwise.
Point turned_point(Point point, int width, int height, int quarters) {
  for (; quarters > 0; --quarters) {
    point = {point.y, width - 1 - point.x};
    std::swap(width, height);
  }
  return point;
}

}  // namespace

Vector3 HuginImage::plane_normal() const { return rotation_of({plane.x, plane.y, 0}).column(2); }

HuginMap::HuginMap(const HuginImage& image)
    : camera_(rotating_camera(image)), shear_(shear_of(image)), from_origin_(from_origin(image)) {}

std::optional<Point> HuginMap::project(Vector3 direction) const {
  const std::optional<Point> pixel = camera_.project(from_origin_ * direction);
  return pixel ? sheared(shear_, *pixel) : pixel;
}

Vector3 HuginMap::ray(Point pixel) const {
  return inverse(from_origin_) * camera_.ray(sheared(inverse(shear_), pixel));
}

Point HuginMap::sheared(const Matrix3& shear, Point pixel) const {
  const Point middle{(camera_.width - 1) / 2.0, (camera_.height - 1) / 2.0};
  const Vector3 moved = shear * Vector3{pixel.x - middle.x, pixel.y - middle.y, 0};
  return {middle.x + moved.x, middle.y + moved.y};
}

Camera camera_of(const HuginImage& image, bool is_flat, double unit) {
  Camera camera = rotating_camera(image);
  if (!is_flat) return camera;
  // Hugin shears after distorting, whereas a Camera can only shear before. The two orders agree for the part
  // of a shear that is a rotation and a scale, provided that the radius is scaled too.
  const Matrix3 shear = shear_of(image);
  const double scale = std::sqrt(shear.determinant());
  camera.pose =
      with_determinant_one(from_origin(image).adjugate() * camera.pose *
                           Matrix3{{1, 0, 0, 0, 1, 0, 0, 0, camera.focal / unit}} * shear.adjugate());
  const Vector3 offset = shear * Vector3{image.shift.x, image.shift.y, 0};
  camera.centre_offset = {offset.x, offset.y};
  camera.distortion /= scale * scale;
  camera.odd_distortion = {camera.odd_distortion[0] / scale, camera.odd_distortion[1] / std::pow(scale, 3)};
  camera.focal = unit;
  camera.is_flat = true;
  return camera;
}

HuginFit hugin_image_of(const Camera& camera) {
  if (!camera.is_flat) {
    HuginImage image = with_lens_of(camera);
    image.angles = angles_of(camera.pose);
    const double farthest = std::min(camera.usable_radius(), camera.diagonal() / 2);
    return {image, farthest * std::abs(rotating_camera(image).focal / camera.focal - 1)};
  }
  HuginFit best{{}, std::numeric_limits<double>::infinity()};
  for (const double diagonals : {1.0, 8.0}) {
    for (const Point tilt : {Point{0, 0}, {0.1, 0}, {-0.1, 0}, {0, 0.1}, {0, -0.1}}) {
      if (best.max_error_px < 0.1) return best;
      best = std::ranges::min(best, fit_plane(camera, diagonals * camera.diagonal(), tilt), {},
                              &HuginFit::max_error_px);
    }
  }
  return best;
}

HuginFit hugin_image_of(const Camera& camera, std::span<const Sighting> sightings) {
  const HuginImage start = with_lens_of(camera);
  // The plane starts out facing the camera.
  const auto image_of = [&](const Values& values) {
    std::array<double, 11> all{};
    std::ranges::copy(values, all.begin());
    const auto [about_x, about_y, about_z, log_zoom, shear_x, shear_y, x, y, z, tilt_x, tilt_y] = all;
    HuginImage image = start;
    set_focal(image, camera.focal * std::exp(log_zoom));
    image.angles = angles_of(camera.pose * rotation_about({about_x, about_y, about_z}));
    image.shear = {shear_x * image.height, shear_y * image.width};
    image.translation = {x, y, z};
    const Vector3 towards = angles_of(camera.pose * rotation_about({tilt_x, tilt_y, 0}));
    if (image.is_translated()) image.plane = {towards.x, towards.y};
    return image;
  };
  const HuginFit sheared = fit_image(Values(6), image_of, sightings);
  if (sheared.max_error_px < 0.2) return sheared;
  const HuginFit translated = fit_image(Values(11), image_of, sightings);
  const Vector3 normal = translated.image.plane_normal();
  const auto meets_plane = [&](const Sighting& sighting) { return dot(sighting.direction, normal) > 0; };
  // A translation is worth its oddness only if it explains the sightings.
  return translated.max_error_px < 1 && std::ranges::all_of(sightings, meets_plane) ? translated : sheared;
}

Storage::Storage(int orientation) : quarters_(quarters_of(orientation)) {}

Camera Storage::stored(const Camera& upright) const { return quarter_turned(upright, quarters_); }
Camera Storage::upright(const Camera& stored) const { return quarter_turned(stored, -quarters_); }

Point Storage::stored(Point point, const Camera& upright) const {
  return turned_point(point, upright.width, upright.height, quarters_);
}
Point Storage::upright(Point point, const Camera& stored) const {
  return turned_point(point, stored.width, stored.height, (4 - quarters_) % 4);
}

}  // namespace pixmoor
