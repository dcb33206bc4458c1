// Global alignment (Szeliski, "Image Alignment and Stitching: A Tutorial", 2006, section 5). Coarse cameras
// are refined by bundle adjustment in an outer loop of iteratively reweighted least squares, which selects
// and weights the control points anew from all putative matches in each round.
#include "stitch/registration/alignment.h"

#include <limits>

#include "base/parallel.h"
#include "estimators/flat_scene.h"
#include "stitch/registration/levelling.h"
#include "stitch/registration/model_selection.h"

namespace pixmoor {
namespace {

std::vector<ControlPoints> reweight_all_matches(std::span<const TwoViewGeometry> geometries,
                                                const std::vector<Camera>& cameras, double cutoff) {
  std::vector<ControlPoints> all(geometries.size());
  parallel_for(static_cast<int>(geometries.size()),
               [&](int i) { all[i] = reweight_matches(geometries[i], cameras, cutoff); });
  std::erase_if(all, [](const ControlPoints& pair) { return pair.points.empty(); });
  return all;
}

/// The weighted mean of `term(error in pixels, sigma)` over all control points.
template <class Term>
double mean_over(std::span<const ControlPoints> all, const std::vector<Camera>& cameras, const Term& term) {
  std::vector<std::pair<double, double>> by_pair(all.size());
  parallel_for(static_cast<int>(all.size()), [&](int i) {
    for (const WeightedMatch& point : all[i].points) {
      by_pair[i].first +=
          point.weight * term(error_px(cameras[all[i].a], cameras[all[i].b], point.match), point.match.sigma);
      by_pair[i].second += point.weight;
    }
  });
  double sum = 0;
  double total = std::numeric_limits<double>::min();
  for (const auto& [terms, weights] : by_pair) {
    sum += terms;
    total += weights;
  }
  return sum / total;
}

// Adapts the scale of the robust loss to the errors. Parallax can make them far larger than the keypoints'
// noise, and a loss narrower than the errors would have many local minima.
double outlier_sigmas_for(std::span<const ControlPoints> pairs, const std::vector<Camera>& cameras) {
  return std::max(2.0, 2 * mean_over(pairs, cameras, [](double error, double sigma) {
                         return std::min(error / sigma, 10.0);
                       }));
}

std::vector<Camera> with_mean_focals(const std::vector<Camera>& cameras, const std::vector<int>& lens_of) {
  std::vector<Camera> shared = cameras;
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    double sum = 0;
    for (std::size_t k = 0; k < cameras.size(); ++k) sum += lens_of[k] == lens_of[i] ? cameras[k].focal : 0;
    shared[i].focal = sum / static_cast<double>(std::ranges::count(lens_of, lens_of[i]));
  }
  return shared;
}

/// The largest change in any camera's optical axis, in radians, by the small-angle approximation.
double largest_rotation(const std::vector<Camera>& before, const std::vector<Camera>& after) {
  double largest = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const Vector3 rotation = cross(normalized(before[i].axis()), normalized(after[i].axis()));
    largest = std::max(largest, std::sqrt(dot(rotation, rotation)));
  }
  return largest;
}

/// Fills in the RMS errors, overall and of each pair, from the inliers of pairs that are consistent with the
/// cameras.
void measure_errors(Alignment& alignment, std::span<const TwoViewGeometry> geometries, double max_error) {
  const std::vector<Camera>& cameras = alignment.cameras;
  const double cap = cameras.front().diagonal();
  const auto rms_px = [&](std::span<const ControlPoints> pairs) {
    return std::sqrt(
        mean_over(pairs, cameras, [&](double error, double) { return std::pow(std::min(error, cap), 2); }));
  };
  std::vector<ControlPoints> consistent(geometries.size());
  alignment.overlaps.resize(geometries.size());
  parallel_for(static_cast<int>(geometries.size()), [&](int i) {
    ControlPoints pair{geometries[i].a, geometries[i].b, {}};
    for (const int inlier : geometries[i].inliers) pair.points.push_back({geometries[i].matches[inlier]});
    if (pair.points.empty() || median_error(cameras, pair) >= max_error) return;
    alignment.overlaps[i] = {pair.a, pair.b, static_cast<int>(pair.points.size()), rms_px({&pair, 1})};
    consistent[i] = std::move(pair);
  });
  for (const Overlap& overlap : alignment.overlaps) alignment.is_consistent.push_back(overlap.matches > 0);
  std::erase_if(alignment.overlaps, [](const Overlap& overlap) { return overlap.matches == 0; });
  alignment.rms_px = rms_px(consistent);
}

/// Keeps every n-th control point at n times its weight.
void subsample(ControlPoints& pair) {
  constexpr std::size_t sample_size = 64;
  const std::size_t stride = pair.points.size() / sample_size;
  if (stride < 2) return;
  std::vector<WeightedMatch> sample;
  for (std::size_t i = 0; i < pair.points.size(); i += stride)
    sample.push_back({pair.points[i].match, pair.points[i].weight * static_cast<double>(stride)});
  pair.points = std::move(sample);
}

void share_focals_unless_zoomed(std::vector<Camera>& cameras, std::span<const TwoViewGeometry> geometries,
                                const OptimiseOptions& options, BundleOptions& bundle) {
  std::vector<ControlPoints> pairs = reweight_all_matches(geometries, cameras, options.match_cutoff);
  std::ranges::for_each(pairs, subsample);
  bundle.outlier_sigmas = outlier_sigmas_for(pairs, cameras);
  bundle.solver.tolerance = 1e-3;
  BundleOptions shared_bundle = bundle;
  shared_bundle.shared.focal = bundle.shared.distortion;
  std::vector<Camera> shared = with_mean_focals(cameras, bundle.shared.distortion);
  std::array<LmSummary, 2> fits{};
  parallel_for(2, [&](int i) {
    fits[i] = i == 0 ? adjust_bundle(shared, pairs, shared_bundle) : adjust_bundle(cameras, pairs, bundle);
  });
  if (fits[0].final_data_cost < options.zoom_cost_ratio * fits[1].final_data_cost) {
    cameras = std::move(shared);
    bundle = std::move(shared_bundle);
  }
}

}  // namespace

Alignment align_cameras(const std::vector<Camera>& priors, std::span<const TwoViewGeometry> geometries,
                        Model model, const OptimiseOptions& options) {
  Alignment alignment{coarse_cameras(priors, geometries, model, options), 0, {}};
  std::vector<Camera>& cameras = alignment.cameras;
  const bool is_flat = cameras.front().is_flat;
  BundleOptions bundle = coarse_bundle_options(priors, options);
  if (!is_flat && options.refine.focal) share_focals_unless_zoomed(cameras, geometries, options, bundle);

  // Iteratively reweighted least squares, until no camera moves by more than `converged_degrees`. The result
  // then depends neither on the coarse cameras nor on which inliers RANSAC happened to find.
  bundle.solver.tolerance = 1e-7;
  for (int round = 0; round < options.max_rounds; ++round) {
    const std::vector<ControlPoints> pairs = reweight_all_matches(geometries, cameras, options.match_cutoff);
    bundle.outlier_sigmas = outlier_sigmas_for(pairs, cameras);
    const std::vector<Camera> before = cameras;
    adjust_bundle(cameras, pairs, bundle);
    if (largest_rotation(before, cameras) < radians(options.converged_degrees)) break;
  }

  measure_errors(alignment, geometries, 4 * options.max_consistent_error);
  is_flat ? straighten_mosaic(cameras) : level(cameras);
  return alignment;
}

}  // namespace pixmoor
