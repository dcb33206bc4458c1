#include "estimators/flat_scene.h"

#include <complex>

#include "base/median.h"
#include "camera/pose.h"

namespace pixmoor {
namespace {

using Complex = std::complex<double>;

Complex as_complex(Point point) { return {point.x, point.y}; }
Point on_plane(Vector3 ray) { return {ray.x / ray.z, ray.y / ray.z}; }

Matrix3 similarity(Complex factor, Complex shift) {
  return {{factor.real(), -factor.imag(), shift.real(), factor.imag(), factor.real(), shift.imag(), 0, 0, 1}};
}

/// A homography's linearisation at the photo's centre, in complex numbers: z maps to conformal * z +
/// anticonformal * conj(z). The first term rotates and scales; the second stretches and skews.
struct LocalAffine {
  explicit LocalAffine(const Matrix3& pose) {
    const Complex centre = as_complex(on_plane(pose.column(2)));
    const auto along = [&](int axis) {
      const Vector3 column = pose.column(axis);
      return (Complex(column.x, column.y) - centre * column.z) / pose.values[8];
    };
    conformal = (along(0) - Complex(0, 1) * along(1)) / 2.0;
    anticonformal = (along(0) + Complex(0, 1) * along(1)) / 2.0;
  }

  Complex conformal;
  Complex anticonformal;
};

}  // namespace

std::array<double, 4> deviation_from_similarity(const Matrix3& pose) {
  const LocalAffine affine(pose);
  const Complex anticonformal = affine.anticonformal / affine.conformal;
  return {anticonformal.real(), anticonformal.imag(), pose.values[6] / pose.values[8],
          pose.values[7] / pose.values[8]};
}

double scale_of(const Matrix3& pose) { return std::abs(LocalAffine(pose).conformal); }

Point median_tilt(std::span<const Camera> cameras) {
  const auto median = [&](Intrinsic which) {
    std::vector<double> values;
    for (const Camera& camera : cameras) values.push_back(camera.intrinsic(which));
    return median_of(values);
  };
  return {median(Intrinsic::tilt_x), median(Intrinsic::tilt_y)};
}

void restrict_poses(std::vector<Camera>& cameras, int dof, Point tilt) {
  Complex mean_factor;
  double mean_scale = 0;
  for (const Camera& camera : cameras) {
    mean_factor += LocalAffine(camera.pose).conformal;
    mean_scale += scale_of(camera.pose) / static_cast<double>(cameras.size());
  }
  for (Camera& camera : cameras) {
    const Complex own = LocalAffine(camera.pose).conformal;
    const Complex factor = std::polar(dof >= similarity_dof ? std::abs(own) : mean_scale,
                                      std::arg(dof >= rigid_dof ? own : mean_factor));
    camera.pose = with_determinant_one(similarity(factor, as_complex(on_plane(camera.axis()))) *
                                       Matrix3{{1, 0, 0, 0, 1, 0, tilt.x, tilt.y, 1}});
  }
}

Matrix3 fit_similarity(std::span<const Correspondence> points) {
  Complex mean_a;
  Complex mean_b;
  for (const Correspondence& point : points) {
    mean_a += as_complex(point.a) / static_cast<double>(points.size());
    mean_b += as_complex(point.b) / static_cast<double>(points.size());
  }
  Complex correlation;
  double spread = 0;
  for (const Correspondence& point : points) {
    correlation += (as_complex(point.b) - mean_b) * std::conj(as_complex(point.a) - mean_a);
    spread += std::norm(as_complex(point.a) - mean_a);
  }
  const Complex factor = spread > 0 ? correlation / spread : 1;
  return similarity(factor, mean_b - factor * mean_a);
}

Matrix3 relative_similarity(const Camera& a, const Camera& b, std::span<const WeightedMatch> points) {
  std::vector<Correspondence> b_to_a;
  for (const WeightedMatch& point : points)
    b_to_a.push_back({on_plane(b.local_ray(point.match.b)), on_plane(a.local_ray(point.match.a))});
  return with_determinant_one(fit_similarity(b_to_a));
}

std::vector<Camera> initial_flat_cameras(std::vector<Camera> priors, std::span<const ControlPoints> tree) {
  const double unit = std::ranges::max(priors, {}, &Camera::diagonal).diagonal();
  for (Camera& camera : priors) {
    camera.focal = unit;
    camera.pose = {};
    camera.is_flat = true;
  }
  std::vector<bool> placed(priors.size());
  placed[tree.front().a] = true;
  for (const ControlPoints& pair : tree) {
    Camera& a = priors[pair.a];
    Camera& b = priors[pair.b];
    const Matrix3 b_to_a = relative_similarity(a, b, pair.points);
    (placed[pair.a] ? b : a).pose = placed[pair.a] ? a.pose * b_to_a : b.pose * b_to_a.adjugate();
    placed[pair.a] = placed[pair.b] = true;
  }
  return priors;
}

void undo_foreshortening(std::vector<Camera>& cameras, double lens_focal) {
  const Complex tangent = as_complex(median_tilt(cameras)) * (lens_focal / cameras[0].focal);
  const double stretch = std::sqrt(1 + std::norm(tangent));
  const Complex wanted = std::polar((stretch - 1) / (stretch + 1), 2 * std::arg(tangent));
  Complex mean;
  for (const Camera& camera : cameras) {
    const Complex conformal = LocalAffine(camera.pose).conformal;
    mean += wanted * conformal / std::conj(conformal) / static_cast<double>(cameras.size());
  }
  const Matrix3 correction{{1 + mean.real(), mean.imag(), 0, mean.imag(), 1 - mean.real(), 0, 0, 0, 1}};
  for (Camera& camera : cameras) camera.pose = with_determinant_one(correction * camera.pose);
}

void straighten_mosaic(std::vector<Camera>& cameras) {
  // Aerial strips are often flown there and back, and pages scanned on their sides, so the rotations are
  // averaged modulo a quarter turn, as fourth powers.
  Complex fourth_powers;
  Complex middle;
  std::vector<double> scales;
  for (const Camera& camera : cameras) {
    const Complex conformal = LocalAffine(camera.pose).conformal;
    fourth_powers += std::polar(1.0, 4 * std::arg(conformal));
    middle += as_complex(on_plane(camera.axis())) / static_cast<double>(cameras.size());
    scales.push_back(std::abs(conformal));
  }
  const auto uprightness = [&](Complex undo) {
    double sum = 0;
    for (const Camera& camera : cameras)
      sum += std::pow(1 + std::cos(std::arg(undo * LocalAffine(camera.pose).conformal)), 4);
    return sum;
  };
  std::array<Complex, 4> choices;
  for (int i = 0; i < 4; ++i) choices[i] = std::polar(1.0, (2 * pi * i - std::arg(fourth_powers)) / 4);
  std::ranges::sort(scales);
  const Complex factor = std::ranges::max(choices, {}, uprightness) / scales[scales.size() / 2];
  for (Camera& camera : cameras)
    camera.pose = with_determinant_one(similarity(factor, -factor * middle) * camera.pose);
}

}  // namespace pixmoor
