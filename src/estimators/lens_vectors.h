// The camera model of camera/camera.h in the camera's own frame, for a vector of points at a time. It is
// included once for each of Highway's targets.
#if defined(PIXMOOR_LENS_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXMOOR_LENS_VECTORS
#undef PIXMOOR_LENS_VECTORS
#else
#define PIXMOOR_LENS_VECTORS
#endif

#include "camera/camera.h"
#include "estimators/reals.h"

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE::reals {

/// Radial distortion at one radius.
struct Distortion {
  Real squared;  ///< The radius, in half diagonals. Past the polynomial's limit, it is that limit.
  Real factor;
  Real slope;  ///< The derivative of the distorted radius by the ideal one.
};

/// A ray, with the ideal image point that it passes through.
struct LensPoint {
  Real3 ray;
  Real2 ideal;
  Mask is_reached;
};

class VectorLens {
 public:
  explicit VectorLens(const Camera& camera)
      : lens_(camera.lens),
        focal_(camera.focal),
        centre_(camera.centre()),
        per_squared_half_diagonal_(1 / camera.squared_half_diagonal()),
        terms_{camera.odd_distortion[0], camera.distortion, camera.odd_distortion[1]},
        widest_cosine_(kernels::widest_cosine(static_cast<int>(lens_))),
        widest_radius_(is_fisheye(lens_) ? lens_radius(lens_, std::acos(widest_cosine_)) : 0) {}

  double focal() const { return focal_; }

  HWY_INLINE Distortion distortion_at(const Real2& ideal) const {
    return distortion_at(dot(ideal, ideal) * per_squared_half_diagonal_);
  }

  /// As Camera::local_ray.
  HWY_INLINE LensPoint unproject(const Real2& pixel) const {
    const Real2 offset{pixel.x - centre_.x, pixel.y - centre_.y};
    const Real2 ideal = offset * undistorting_scale(dot(offset, offset) * per_squared_half_diagonal_);
    if (widest_radius_ == 0) return {{ideal.x, ideal.y, focal_}, ideal, Real(0) < 1};
    const Real radius = max(1e-12, sqrt(dot(ideal, ideal)) * (1 / focal_));
    const Real reached = min(radius, widest_radius_);
    return {{ideal.x, ideal.y, focal_ * depth(reached) * radius / reached}, ideal, radius < widest_radius_};
  }

  /// With pixel_of(), as Camera::project_local.
  HWY_INLINE LensPoint project(const Real3& ray) const {
    const Mask is_reached = widest_cosine_ * std::abs(widest_cosine_) * dot(ray, ray) < ray.z * abs(ray.z);
    return {ray, Real2{ray.x, ray.y} * magnification(ray), is_reached};
  }
  HWY_INLINE Real2 pixel_of(const Real2& ideal, const Distortion& distortion) const {
    return {centre_.x + ideal.x * distortion.factor, centre_.y + ideal.y * distortion.factor};
  }

  /// The ideal point over the ray's x and y.
  HWY_INLINE Real magnification(const Real3& ray) const {
    const Real z = ray.z;
#define LENS_CASE(number, name, hugin, cosine, formula, slope, depth)      \
  if (lens_ == Lens::name) {                                               \
    [[maybe_unused]] const Real s = sqrt(squared_distance_from_axis(ray)); \
    [[maybe_unused]] const Real n = sqrt(dot(ray, ray));                   \
    return focal_ * Real(formula);                                         \
  }
    PIXMOOR_LENS_MODELS(LENS_CASE)
#undef LENS_CASE
    return 0;
  }

  /// The derivative of the ideal point's radius by the ray's angle from the axis, over its squared length.
  HWY_INLINE Real speed(const Real3& ray) const {
    const Real z = ray.z;
    if (lens_ == Lens::rectilinear) return focal_ / (z * z);  // this spares a root and a division
    const Real n = sqrt(dot(ray, ray));
    [[maybe_unused]] const Real s = sqrt(squared_distance_from_axis(ray));
#define LENS_CASE(number, name, hugin, cosine, magnification, formula, depth) \
  if (lens_ == Lens::name) return focal_ * Real(formula) / dot(ray, ray);
    PIXMOOR_LENS_MODELS(LENS_CASE)
#undef LENS_CASE
    return 0;
  }

  /// How the z of an unprojected ray follows a move of its ideal point, over their dot product.
  HWY_INLINE Real depth_rate(const Real3& ray) const {
    if (lens_ == Lens::rectilinear) return 0;
    return (ray.z - 1 / speed(ray)) / squared_distance_from_axis(ray);
  }

  static HWY_INLINE Real squared_distance_from_axis(const Real3& ray) {
    return ray.x * ray.x + ray.y * ray.y + 1e-30;
  }

 private:
  HWY_INLINE Distortion distortion_at(Real squared_radius) const {
    const Real squared = min(squared_radius, double{kernels::max_squared_radius});
    Real factor = 1 + terms_[1] * squared;
    Real growth = 2 * terms_[1] * squared;
    if (terms_[0] != 0 || terms_[2] != 0) {
      const Real radius = sqrt(squared);
      factor = factor + radius * (terms_[0] + terms_[2] * squared);
      growth = growth + radius * (terms_[0] + 3 * terms_[2] * squared);
    }
    return {squared, factor, choose(squared < double{kernels::max_squared_radius}, factor + growth, factor)};
  }

  // Newton's method, from the answer to first order.
  HWY_INLINE Real undistorting_scale(Real squared_radius) const {
    if (terms_ == std::array<double, 3>{}) return 1;
    Real scale = 2 - distortion_at(squared_radius).factor;
    for (int i = 0; i < 12; ++i) {
      const Distortion distortion = distortion_at(squared_radius * scale * scale);
      const Real step = (scale * distortion.factor - 1) / max(0.1, distortion.slope);
      scale = scale - step;
      if (i > 0 && all_of(abs(step) < 1e-5)) break;  // the error is now about the square of that
    }
    return scale;
  }

  HWY_INLINE Real depth(Real r) const {
#define LENS_CASE(number, name, hugin, cosine, magnification, slope, formula) \
  if (lens_ == Lens::name) return formula;
    PIXMOOR_LENS_MODELS(LENS_CASE)
#undef LENS_CASE
    return 0;
  }

  Lens lens_;
  double focal_;
  Point centre_;
  double per_squared_half_diagonal_;
  std::array<double, 3> terms_;  // of r, r^2 and r^3
  double widest_cosine_;
  double widest_radius_;  // in focal lengths; 0 if every pixel has a ray
};

}  // namespace pixmoor::HWY_NAMESPACE::reals
HWY_AFTER_NAMESPACE();

#endif
