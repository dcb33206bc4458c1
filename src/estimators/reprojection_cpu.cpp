// Reprojection errors and their derivatives, with a match in each lane of a Highway vector.
#include <limits>

#include "estimators/reprojection.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "estimators/reprojection_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "estimators/lens_vectors.h"

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {
namespace reals {
namespace {

/// Some matches, with an array for each member. The last vector is filled with copies that have no weight.
struct Run {
  static constexpr int most = 64;

  template <class Match>
  Run(std::span<const Match> matches, std::size_t first)
      : count(static_cast<int>(std::min<std::size_t>(most, matches.size() - first))) {
    for (int i = 0; i < count; ++i) put(i, matches[first + i]);
    for (int i = count; i % lanes != 0; ++i) {
      put(i, matches[first]);
      weights[i] = 0;
    }
  }

  void put(int i, const Correspondence& match) {
    ax[i] = match.a.x;
    ay[i] = match.a.y;
    bx[i] = match.b.x;
    by[i] = match.b.y;
    sigmas[i] = match.sigma;
  }
  void put(int i, const WeightedMatch& point) {
    put(i, point.match);
    weights[i] = point.weight;
  }

  HWY_INLINE Real2 a(int i) const { return {load(ax[i]), load(ay[i])}; }
  HWY_INLINE Real2 b(int i) const { return {load(bx[i]), load(by[i])}; }

  int count;
  alignas(64) std::array<double, most> ax, ay, bx, by, sigmas, weights;
};

template <class Match>
std::vector<double> errors_of(const Camera& a, const Camera& b, std::span<const Match> matches) {
  const VectorLens from(a);
  const VectorLens to(b);
  const Matrix3 a_to_b = b.inverse_pose() * a.pose;
  std::vector<double> errors(matches.size() + lanes);
  for (std::size_t first = 0; first < matches.size(); first += Run::most) {
    const Run run(matches, first);
    for (int i = 0; i < run.count; i += lanes) {
      const LensPoint target = to.project(a_to_b * from.unproject(run.a(i)).ray);
      const Real2 error = to.pixel_of(target.ideal, to.distortion_at(target.ideal)) - run.b(i);
      store(choose(target.is_reached, sqrt(dot(error, error)), std::numeric_limits<double>::infinity()),
            errors[first + i]);
    }
  }
  errors.resize(matches.size());
  return errors;
}

std::vector<double> errors_of_matches(const Camera& a, const Camera& b,
                                      std::span<const Correspondence> matches) {
  return errors_of(a, b, matches);
}

std::vector<double> errors_of_points(const Camera& a, const Camera& b,
                                     std::span<const WeightedMatch> points) {
  return errors_of(a, b, points);
}

HWY_INLINE Real3 unit_ray(const VectorLens& lens, const Real2& pixel) {
  const Real3 ray = lens.unproject(pixel).ray;
  return ray * (1 / sqrt(dot(ray, ray)));
}

std::vector<Vector3> rays_of(const Camera& camera, std::span<const Point> pixels) {
  const VectorLens lens(camera);
  std::vector<Vector3> rays(pixels.size());
  for (std::size_t first = 0; first < pixels.size(); first += Run::most) {
    const int count = static_cast<int>(std::min<std::size_t>(Run::most, pixels.size() - first));
    std::array<double, Run::most> x, y, z;
    for (int i = 0; i < count || i % lanes != 0; ++i) {
      x[i] = pixels[first + std::min(i, count - 1)].x;
      y[i] = pixels[first + std::min(i, count - 1)].y;
    }
    for (int i = 0; i < count; i += lanes) {
      const Real3 ray = unit_ray(lens, {load(x[i]), load(y[i])});
      store(ray.x, x[i]);
      store(ray.y, y[i]);
      store(ray.z, z[i]);
    }
    for (int i = 0; i < count; ++i) rays[first + i] = {x[i], y[i], z[i]};
  }
  return rays;
}

HWY_INLINE void add(Real3& sum, const Real3& ray) { sum = {sum.x + ray.x, sum.y + ray.y, sum.z + ray.z}; }
HWY_INLINE Vector3 total_of(const Real3& sum) { return {sum_of(sum.x), sum_of(sum.y), sum_of(sum.z)}; }

RayMoments moments_of(const Camera& a, const Camera& b, std::span<const WeightedMatch> points) {
  const VectorLens lens_a(a);
  const VectorLens lens_b(b);
  Real3 sum_a{0, 0, 0};
  Real3 sum_b = sum_a;
  std::array<Real3, 3> rows{sum_a, sum_a, sum_a};
  for (std::size_t first = 0; first < points.size(); first += Run::most) {
    const Run run(points, first);
    for (int i = 0; i < run.count; i += lanes) {
      const Real counts = choose(Real(hn::Iota(Doubles(), 0)) < run.count - i, 1, 0);
      const Real3 in_a = unit_ray(lens_a, run.a(i));
      const Real3 in_b = unit_ray(lens_b, run.b(i));
      add(sum_a, in_a * counts);
      add(sum_b, in_b * counts);
      const Real3 weighted = in_b * load(run.weights[i]);
      add(rows[0], weighted * in_a.x);
      add(rows[1], weighted * in_a.y);
      add(rows[2], weighted * in_a.z);
    }
  }
  const double share = 1.0 / static_cast<double>(std::max<std::size_t>(1, points.size()));
  return {total_of(sum_a) * share, total_of(sum_b) * share,
          Matrix3::from_rows(total_of(rows[0]), total_of(rows[1]), total_of(rows[2]))};
}

/// The gradients of a pixel's x and y by a ray.
struct Gradients {
  HWY_INLINE Gradients turned(const Matrix3& matrix) const { return {matrix * x, matrix * y}; }

  Real3 x, y;
};

/// What distortion's factor gains from a unit of one of its terms.
HWY_INLINE Real basis_of(Intrinsic term, const Distortion& distortion) {
  if (term == Intrinsic::distortion) return distortion.squared;
  const Real radius = sqrt(distortion.squared);
  return term == Intrinsic::linear_distortion ? radius : radius * distortion.squared;
}

/// Where rays land in a photo, and how those pixels follow the rays and the intrinsics.
struct Target {
  HWY_INLINE Target(const VectorLens& lens, const Real3& ray)
      : point(lens.project(ray)), distortion(lens.distortion_at(point.ideal)), per_focal(1 / lens.focal()) {
    // The image is symmetric about the axis. A move round the axis is scaled by `tangential`. A move away
    // from it changes the angle by (z ds - s dz) / n^2, and `by_angle` is the pixel's speed for that
    // numerator.
    const Real tangential = lens.magnification(ray) * distortion.factor;
    const Real by_angle = lens.speed(ray) * distortion.slope;
    const Real excess = (by_angle * ray.z - tangential) / VectorLens::squared_distance_from_axis(ray);
    const Real mixed = excess * ray.x * ray.y;
    by_ray = {{tangential + excess * ray.x * ray.x, mixed, -by_angle * ray.x},
              {mixed, tangential + excess * ray.y * ray.y, -by_angle * ray.y}};
  }

  HWY_INLINE Real2 by(Intrinsic intrinsic) const {
    if (intrinsic == Intrinsic::focal) return point.ideal * (distortion.slope * per_focal);
    if (intrinsic < Intrinsic::centre_x) return point.ideal * basis_of(intrinsic, distortion);
    if (intrinsic == Intrinsic::centre_x) return {1, 0};
    if (intrinsic == Intrinsic::centre_y) return {0, 1};
    return Real2{by_ray.x.z, by_ray.y.z} * -(intrinsic == Intrinsic::tilt_x ? point.ray.x : point.ray.y);
  }

  LensPoint point;
  Distortion distortion;
  double per_focal;
  Gradients by_ray;
};

/// How the pixels in the target follow the intrinsics of the camera whose rays they show. Its own pixels are
/// fixed, so its ideal points move against a change of its lens.
class Source {
 public:
  /// `by_ray` is in this camera's frame.
  HWY_INLINE Source(const VectorLens& lens, const LensPoint& point, const Gradients& by_ray)
      : ideal_(point.ideal),
        distortion_(lens.distortion_at(ideal_)),
        per_focal_(1 / lens.focal()),
        per_slope_(1 / distortion_.slope),
        by_depth_{by_ray.x.z, by_ray.y.z} {
    const Real2 sinking = ideal_ * lens.depth_rate(point.ray);
    by_x_ = Real2{by_ray.x.x, by_ray.y.x} + by_depth_ * sinking.x;
    by_y_ = Real2{by_ray.x.y, by_ray.y.y} + by_depth_ * sinking.y;
    inwards_ = by_x_ * -ideal_.x - by_y_ * ideal_.y;
  }

  HWY_INLINE Real2 by(Intrinsic intrinsic) const {
    using enum Intrinsic;
    if (intrinsic == focal) return inwards_ * per_focal_;
    if (intrinsic < centre_x) return inwards_ * (basis_of(intrinsic, distortion_) * per_slope_);
    const bool is_x = intrinsic == centre_x || intrinsic == tilt_x;
    const Real along = is_x ? ideal_.x : ideal_.y;
    if (intrinsic >= tilt_x) return by_depth_ * along;
    const Real per_factor = 1 / distortion_.factor;
    const Real radial = (per_slope_ - per_factor) * along / (dot(ideal_, ideal_) + 1e-30);
    return inwards_ * radial - (is_x ? by_x_ : by_y_) * per_factor;
  }

 private:
  Real2 ideal_;
  Distortion distortion_;
  double per_focal_;
  Real per_slope_;
  // By the ray's z; by the ideal point's x and y; and by a shrinking of the ideal image.
  Real2 by_depth_, by_x_, by_y_, inwards_;
};

/// The derivatives by each of the steps in pose.h. Both arguments are in the panorama's frame.
HWY_INLINE void by_pose(bool is_flat, const Gradients& by_ray, const Real3& ray, Real2* out) {
  const Real2 by_x{by_ray.x.x, by_ray.y.x};
  const Real2 by_y{by_ray.x.y, by_ray.y.y};
  const Real2 by_z{by_ray.x.z, by_ray.y.z};
  out[2] = by_y * ray.x - by_x * ray.y;
  if (!is_flat) {
    out[0] = by_z * ray.y - by_y * ray.z;
    out[1] = by_x * ray.z - by_z * ray.x;
    return;
  }
  out[0] = by_x * ray.z;
  out[1] = by_y * ray.z;
  out[3] = by_x * ray.x + by_y * ray.y;
  out[4] = by_x * ray.x - by_y * ray.y;
  out[5] = by_x * ray.y + by_y * ray.x;
  out[6] = by_z * ray.x;
  out[7] = by_z * ray.y;
}

/// One of a pair's cameras.
struct Side {
  explicit Side(const Camera& camera)
      : lens(camera),
        pose(camera.pose),
        inverse(camera.inverse_pose()),
        pose_transposed(pose.transposed()),
        inverse_transposed(inverse.transposed()) {}

  VectorLens lens;
  Matrix3 pose, inverse, pose_transposed, inverse_transposed;
};

class PairSums {
 public:
  HWY_INLINE PairSums(const Camera& a, const Camera& b, const PairUnknowns& unknowns, double outlier_sigmas)
      : sides_{Side(a), Side(b)},
        is_flat_(a.is_flat),
        unknowns_(unknowns.count()),
        intrinsics_(unknowns.intrinsics),
        squared_scale_(outlier_sigmas * outlier_sigmas) {
    for (int i = 0; i < std::ssize(intrinsics_); ++i)
      indices_[i] = {unknowns.index_of(i, 0), unknowns.index_of(i, 1)};
    for (int i = 0, count = unknowns.entry_count(); i < count; ++i) sums_[i] = 0;
  }

  /// Carries pixels from the side `from` to the other, where they were `observed`.
  HWY_INLINE void add(int from, const Real2& pixel, const Real2& observed, Real precision,
                      Real prior_weight) {
    constexpr double out_of_reach = 1e12;  // the squared error of a point that has no projection
    const Side& own = sides_[from];
    const Side& other = sides_[1 - from];
    const LensPoint origin = own.lens.unproject(pixel);
    const Real3 direction = own.pose * origin.ray;
    const Target target(other.lens, other.inverse * direction);
    const Mask is_reached = hn::And(origin.is_reached, target.point.is_reached);
    const Real2 error = observed - other.lens.pixel_of(target.point.ideal, target.distortion);
    const Real growth =
        1 + choose(is_reached, dot(error, error), out_of_reach) * precision * (1 / squared_scale_);
    cost_ = cost_ + prior_weight * log(growth);  // Cauchy's loss

    std::array<Real2, PairUnknowns::most + 1> row;
    const Gradients by_direction = target.by_ray.turned(other.inverse_transposed);
    by_pose(is_flat_, by_direction, direction * (from == 0 ? 1 : -1), row.data());
    const Source source(own.lens, origin, by_direction.turned(own.pose_transposed));
    for (int i = 0; i < std::ssize(intrinsics_); ++i) {
      const Real2 by_own = source.by(intrinsics_[i]);
      const Real2 by_other = target.by(intrinsics_[i]);
      row[indices_[i][from]] = by_own;
      row[indices_[i][1 - from]] = indices_[i][0] == indices_[i][1] ? by_own + by_other : by_other;
    }
    row[unknowns_] = error;
    if (!all_of(is_reached)) {
      for (int i = 0; i <= unknowns_; ++i)
        row[i] = {choose(is_reached, row[i].x, 0), choose(is_reached, row[i].y, 0)};
    }
    accumulate(row.data(), prior_weight * precision / growth);
  }

  HWY_INLINE void write(std::span<double> totals) const {
    for (std::size_t i = 0; i + 1 < totals.size(); ++i) totals[i] = sum_of(sums_[i]);
    totals.back() = squared_scale_ * sum_of(cost_);
  }

 private:
  HWY_INLINE void accumulate(const Real2* __restrict row, Real weight) {
    Real* __restrict sum = sums_.data();
    for (int i = 0, last = unknowns_; i <= last; ++i) {
      const Real2 weighted = row[i] * weight;
      for (int k = 0; k <= i; ++k, ++sum) *sum = *sum + weighted.x * row[k].x + weighted.y * row[k].y;
    }
  }

  std::array<Side, 2> sides_;
  bool is_flat_;
  int unknowns_;
  std::array<std::array<int, 2>, intrinsic_count> indices_{};
  std::span<const Intrinsic> intrinsics_;
  double squared_scale_;
  Real cost_ = 0;
  std::array<Real, PairUnknowns::entry_at(PairUnknowns::most + 1, 0)> sums_;
};

void system_of(const Camera& a, const Camera& b, std::span<const WeightedMatch> points,
               const PairUnknowns& unknowns, double outlier_sigmas, std::span<double> totals) {
  PairSums sums(a, b, unknowns, outlier_sigmas);
  for (std::size_t first = 0; first < points.size(); first += Run::most) {
    const Run run(points, first);
    for (int i = 0; i < run.count; i += lanes) {
      const std::array<Real2, 2> pixels{run.a(i), run.b(i)};
      const Real precision = 1 / (load(run.sigmas[i]) * load(run.sigmas[i]));
      for (int from = 0; from < 2; ++from)
        sums.add(from, pixels[from], pixels[1 - from], precision, load(run.weights[i]));
    }
  }
  sums.write(totals);
}

}  // namespace
}  // namespace reals

using reals::errors_of_matches, reals::errors_of_points, reals::rays_of, reals::moments_of, reals::system_of;

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(errors_of_matches);
HWY_EXPORT(errors_of_points);
HWY_EXPORT(rays_of);
HWY_EXPORT(moments_of);
HWY_EXPORT(system_of);

std::vector<double> errors_px(const Camera& a, const Camera& b, std::span<const Correspondence> matches) {
  return HWY_DYNAMIC_DISPATCH(errors_of_matches)(a, b, matches);
}

std::vector<double> errors_px(const Camera& a, const Camera& b, std::span<const WeightedMatch> points) {
  return HWY_DYNAMIC_DISPATCH(errors_of_points)(a, b, points);
}

std::vector<Vector3> unit_rays(const Camera& camera, std::span<const Point> pixels) {
  return HWY_DYNAMIC_DISPATCH(rays_of)(camera, pixels);
}

RayMoments ray_moments(const Camera& a, const Camera& b, std::span<const WeightedMatch> points) {
  return HWY_DYNAMIC_DISPATCH(moments_of)(a, b, points);
}

void linearise_pair(const Camera& a, const Camera& b, std::span<const WeightedMatch> points,
                    const PairUnknowns& unknowns, double outlier_sigmas, std::span<double> sums) {
  HWY_DYNAMIC_DISPATCH(system_of)(a, b, points, unknowns, outlier_sigmas, sums);
}

}  // namespace pixmoor
#endif
