#include "stitch/registration/camera_fit.h"

#include <ranges>
#include <tuple>

#include "base/median.h"
#include "base/parallel.h"
#include "estimators/flat_scene.h"
#include "stitch/registration/levelling.h"

namespace pixmoor {
namespace {

/// Keeps every n-th control point at n times its weight.
void subsample(ControlPoints& pair, std::size_t pair_count) {
  const std::size_t sample_size = std::max<std::size_t>(32, 600 / pair_count);
  const std::size_t stride = pair.points.size() / sample_size;
  if (stride < 2) return;
  std::vector<WeightedMatch> sample;
  sample.reserve(pair.points.size() / stride + 1);
  for (std::size_t i = 0; i < pair.points.size(); i += stride)
    sample.push_back({pair.points[i].match, pair.points[i].weight * static_cast<double>(stride)});
  pair.points = std::move(sample);
}

/// The errors of control points in standard deviations, with gross ones capped.
struct WeightedSigmas {
  double sum = 0;
  double weight = 0;
};

WeightedSigmas sigmas_of(const ControlPoints& pair, std::span<const Camera> cameras) {
  const std::vector<double> errors = errors_px(cameras[pair.a], cameras[pair.b], pair.points);
  WeightedSigmas sigmas;
  for (std::size_t i = 0; i < errors.size(); ++i) {
    sigmas.sum += pair.points[i].weight * std::min(errors[i] / pair.points[i].match.sigma, 10.0);
    sigmas.weight += pair.points[i].weight;
  }
  return sigmas;
}

double mean_of(std::span<const WeightedSigmas> parts) {
  WeightedSigmas all{0, 1e-300};
  for (const auto& [sum, weight] : parts) all = {all.sum + sum, all.weight + weight};
  return all.sum / all.weight;
}

// A camera that passes over a flat scene tends to keep its tilt and its distance. Two photos cannot show
// that.
void follow_usual_shape(CameraFit& fit) {
  if (!fit.cameras[0].is_flat || fit.cameras.size() < 3) return;
  std::vector<double> scales;
  for (const Camera& camera : fit.cameras) scales.push_back(scale_of(camera.pose));
  fit.bundle.flat.usual_scale = median_of(scales);
  fit.bundle.flat.usual_tilt = median_tilt(fit.cameras);
}

// Parallax that sets a pair against the others also spoils the fit of its own best rotation. So that fit
// tells the pairs of far things, which show where the camera pointed, from those of near things.
std::vector<double> trust_in(std::span<const ControlPoints> pairs, std::span<const Camera> cameras) {
  std::vector<double> errors(pairs.size());
  parallel_for(static_cast<int>(pairs.size()), [&](int i) {
    const ControlPoints& pair = pairs[i];
    std::array two{cameras[pair.a], cameras[pair.b]};
    two[1].pose = two[0].pose * relative_rotation(two[0], two[1], pair.points);
    errors[i] = median_error(two, {0, 1, pair.points});
  });
  std::vector<double> trust = errors;
  const double usual = std::max(median_of(errors), noise_floor);
  for (double& value : trust) value = 1 / (1 + std::pow(value / usual, 2));
  return trust;
}

// Rows that look down are full of matches on the ground, whose parallax would put steps in the horizon. That
// is the farthest part of the scene, and the line where a step shows most. So it gets more weight, as far as
// the cameras look down and the errors show parallax.
void favour_horizon(std::vector<ControlPoints>& pairs, const std::vector<Camera>& cameras, double sigmas) {
  constexpr double extra_weight = 30;
  constexpr double half_width = radians(5);
  const Vector3 down = down_from_axes(cameras);
  const auto [highest, lowest] = std::ranges::minmax(
      cameras | std::views::transform([&](const Camera& camera) { return dot(camera.axis(), down); }));
  const double share =
      std::clamp(4 * (lowest - std::max(highest, 0.0)) - 1, 0.0, 1.0) * std::clamp(2 * sigmas - 1, 0.0, 1.0);
  // In any sweep, strong parallax on the ground would roll the cameras, and lean what stands there.
  constexpr double upper_weight = 6;
  const double upper = is_fisheye(cameras[0].lens) ? 0 : upper_weight * std::clamp(sigmas - 4, 0.0, 1.0);
  if (share == 0 && upper == 0) return;
  parallel_for(static_cast<int>(pairs.size()), [&](int i) {
    const Camera& camera = cameras[pairs[i].a];
    const Vector3 own_down = camera.pose.transposed() * down;
    std::vector<Point> pixels(pairs[i].points.size());
    std::ranges::transform(pairs[i].points, pixels.begin(),
                           [](const WeightedMatch& point) { return point.match.a; });
    for (std::size_t k = 0; const Vector3 ray : unit_rays(camera, pixels)) {
      const double below = dot(ray, own_down);
      pairs[i].points[k++].weight *= 1 + share * extra_weight / (1 + std::pow(below / half_width, 2)) +
                                     upper / (1 + std::pow(std::max(below, 0.0) / half_width, 2));
    }
  });
}

/// The largest change in any camera's optical axis, in radians, by the small-angle approximation.
double largest_rotation(const std::vector<Camera>& before, const std::vector<Camera>& after) {
  double largest = 0;
  for (std::size_t i = 0; i < before.size(); ++i)
    largest = std::max(largest, length(cross(normalized(before[i].axis()), normalized(after[i].axis()))));
  return largest;
}

}  // namespace

BundleOptions basic_bundle_options(std::span<const Camera> priors, const OptimiseOptions& options) {
  const auto lens_of = [&](int i) {
    const Camera& camera = priors[i];
    return std::tuple(std::max(camera.width, camera.height), std::min(camera.width, camera.height),
                      camera.focal, camera.lens, camera.distortion, camera.odd_distortion);
  };
  // The centre's offset turns with the photo, so an upright one does not share it with one on its side.
  const auto centre_of = [&](int i) {
    return std::tuple(lens_of(i), priors[i].width, priors[i].centre_offset.x, priors[i].centre_offset.y);
  };
  const int count = static_cast<int>(priors.size());
  const std::vector<int> lenses = first_alike(count, lens_of);
  BundleOptions bundle{.refine = {options.refine.focal, options.refine.distortion, false, false},
                       .shared = {lenses, lenses, first_alike(count, centre_of)},
                       .prior_strength = options.prior_strength};
  for (const Camera& camera : priors) {
    bundle.focal_priors.push_back(camera.focal);
    bundle.centre_priors.push_back(camera.centre_offset);
  }
  return bundle;
}

std::vector<ControlPoints> reweight(CameraFit& fit, const AlignmentProblem& problem, Points which) {
  std::vector<ControlPoints> pairs(problem.geometries.size());
  std::vector<WeightedSigmas> by_pair(pairs.size());
  parallel_for(static_cast<int>(pairs.size()), [&](int i) {
    pairs[i] = reweight_matches(problem.geometries[i], fit.cameras, problem.options.match_cutoff);
    if (which == Points::sample) subsample(pairs[i], pairs.size());
    by_pair[i] = sigmas_of(pairs[i], fit.cameras);
  });
  std::erase_if(pairs, [](const ControlPoints& pair) { return pair.points.empty(); });
  // Parallax can make the errors far larger than the keypoints' noise, and a loss narrower than the errors
  // would have many local minima.
  const double sigmas = mean_of(by_pair);
  fit.bundle.outlier_sigmas = std::max(2.0, 2 * sigmas);
  if (which == Points::all && !fit.cameras[0].is_flat) favour_horizon(pairs, fit.cameras, sigmas);
  fit.bundle.prior_strength = problem.options.prior_strength;
  fit.bundle.solver.tolerance = which == Points::sample ? sample_tolerance : 1e-6;
  follow_usual_shape(fit);
  return pairs;
}

void anneal_conflicts(CameraFit& fit, const AlignmentProblem& problem) {
  const double cutoff = problem.options.match_cutoff;
  constexpr std::array widenings{8.0, 8.0, 5.6, 4.0, 2.8, 2.0, 1.4};
  std::vector<ControlPoints> samples(problem.geometries.size());
  std::vector<double> errors(samples.size());
  parallel_for(static_cast<int>(samples.size()), [&](int i) {
    if (problem.geometries[i].inliers.empty()) return;
    samples[i] = sample_inliers(problem.geometries[i], fit.cameras);
    errors[i] = median_error(fit.cameras, samples[i]);
  });
  std::vector<const TwoViewGeometry*> verified;
  std::vector<ControlPoints> pairs;
  bool has_conflict = false;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (problem.geometries[i].inliers.empty() || errors[i] > widenings[0] * cutoff) continue;
    verified.push_back(&problem.geometries[i]);
    pairs.push_back(std::move(samples[i]));
    has_conflict = has_conflict || errors[i] > problem.options.max_consistent_error;
  }
  if (!has_conflict) return;
  const std::vector<double> trust = trust_in(pairs, fit.cameras);
  BundleOptions bundle = fit.bundle;
  bundle.solver.tolerance = 1e-2;
  for (const double widening : widenings) {
    parallel_for(static_cast<int>(pairs.size()), [&](int i) {
      pairs[i] = reweight_matches(*verified[i], fit.cameras, widening * cutoff);
      subsample(pairs[i], pairs.size());
      for (WeightedMatch& point : pairs[i].points) {
        point.weight *= trust[i];
        point.match.sigma = widening * cutoff * fit.cameras[pairs[i].b].diagonal() / 8;
      }
    });
    bundle.outlier_sigmas = 1;
    adjust_bundle(fit.cameras, pairs, bundle);
  }
}

void converge(CameraFit& fit, const AlignmentProblem& problem) {
  for (int round = 0; round < problem.options.max_rounds; ++round) {
    const std::vector<ControlPoints> pairs = reweight(fit, problem, Points::all);
    const std::vector<Camera> before = fit.cameras;
    adjust_bundle(fit.cameras, pairs, fit.bundle);
    if (largest_rotation(before, fit.cameras) < radians(problem.options.converged_degrees)) break;
  }
}

}  // namespace pixmoor
