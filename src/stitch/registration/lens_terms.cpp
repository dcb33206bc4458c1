// Forward stepwise selection of the lens model. Each extension is fitted to the same control points, and the
// one that cuts the cost most is kept, until none cuts it by its own threshold.
#include "stitch/registration/lens_terms.h"

#include <functional>
#include <limits>

#include "base/median.h"
#include "base/parallel.h"

namespace pixmoor {
namespace {

struct Extension {
  double cost_ratio;  ///< It must cut the cost to this fraction.
  std::function<void(CameraFit&)> apply;
  /// Another projection may win by needing less distortion. More terms may not win by spreading it thinner.
  bool may_win_by_priors = false;
};

void share_focals(CameraFit& fit) {
  const std::vector<int>& lens_of = fit.bundle.shared.focal = fit.bundle.shared.distortion;
  std::vector<double> sums(lens_of.size());
  std::vector<int> counts(lens_of.size());
  for (std::size_t i = 0; i < lens_of.size(); ++i) {
    sums[lens_of[i]] += fit.cameras[i].focal;
    ++counts[lens_of[i]];
  }
  for (std::size_t i = 0; i < lens_of.size(); ++i)
    fit.cameras[i].focal = sums[lens_of[i]] / counts[lens_of[i]];
}

/// Gives the fisheyes another projection, without distortion, that agrees with theirs at one angle.
void change_projection(CameraFit& fit, Lens lens, double angle) {
  for (Camera& camera : fit.cameras) {
    if (!is_fisheye(camera.lens)) continue;
    const double radius = camera.focal * lens_radius(camera.lens, angle);
    camera.focal = radius * camera.radial_factor(radius * radius / camera.squared_half_diagonal()) /
                   lens_radius(lens, angle);
    camera.lens = lens;
    camera.distortion = 0;
    camera.odd_distortion = {};
  }
}

/// The mean angle between the control points and their cameras' axes.
double mean_angle(std::span<const Camera> cameras, std::span<const ControlPoints> pairs) {
  double sum = 0;
  double count = 1e-9;
  for (const ControlPoints& pair : pairs) {
    for (const WeightedMatch& point : pair.points) {
      sum += std::acos(normalized(cameras[pair.a].local_ray(point.match.a)).z) +
             std::acos(normalized(cameras[pair.b].local_ray(point.match.b)).z);
      count += 2;
    }
  }
  return std::max(sum / count, 0.1);
}

struct CostRatios {
  double for_terms;
  double for_projection;
};

// Parallax can imitate a lens in a few overlaps, but hardly in many at once. Where the errors are as small as
// the keypoints' noise there is none, and a gain need only be more than chance gives. Another projection is
// no further unknown, so it needs less than more terms do.
CostRatios required_cost_ratios(std::span<const Camera> cameras, std::span<const ControlPoints> pairs,
                                const OptimiseOptions& options) {
  std::vector<double> errors{0};
  double weights = 0;
  double squared_weights = 1e-9;
  for (const ControlPoints& pair : pairs) {
    const std::vector<double> in_pixels = errors_px(cameras[pair.a], cameras[pair.b], pair.points);
    for (std::size_t i = 0; i < in_pixels.size(); ++i) {
      const auto& [match, weight] = pair.points[i];
      errors.push_back(in_pixels[i] / match.sigma);
      weights += weight;
      squared_weights += weight * weight;
    }
  }
  const double effective_points = 1 + weights * weights / squared_weights;
  const double sigmas = median_of(errors);
  const auto ratio = [&](double systematic, double chance_points) {
    constexpr double few_pairs = 8;
    const double share =
        std::clamp(systematic, 0.0, 1.0) * std::min(1.0, few_pairs / static_cast<double>(pairs.size()));
    return std::min(std::pow(options.fuller_model_cost_ratio, share),
                    std::exp(-chance_points / effective_points));
  };
  // The overlaps of a dense set repeat their points, so chance gives it more than their number says. A gain
  // below the solver's tolerance shows nothing.
  return {std::min(ratio(sigmas * sigmas, 8), 1 - sample_tolerance), ratio(sigmas - 1, 2)};
}

// A prior makes a dip round its own value, which a large true departure has to climb out of. So weak priors
// come first, and the usual ones only if that shows a gain.
LmSummary fit_extension(CameraFit& fit, std::span<const ControlPoints> pairs, double cost_to_beat) {
  BundleOptions loose = fit.bundle;
  loose.prior_strength /= 16;
  loose.solver.tolerance = 3e-3;
  const LmSummary summary = adjust_bundle(fit.cameras, pairs, loose);
  return summary.final_data_cost < cost_to_beat
             ? adjust_bundle(fit.cameras, pairs, fit.bundle)
             : LmSummary{.final_cost = std::numeric_limits<double>::infinity()};
}

bool has_another_focal(const CameraFit& before, const CameraFit& after) {
  return !std::ranges::equal(before.cameras, after.cameras, [](const Camera& a, const Camera& b) {
    return std::abs(b.focal - a.focal) <= 0.1 * a.focal;
  });
}

/// `separate` has the focal lengths that the photos had before they shared them.
std::vector<Extension> extensions_of(const CameraFit& fit, const std::vector<Camera>& separate,
                                     std::span<const ControlPoints> pairs, const AlignmentProblem& problem) {
  const OptimiseOptions& options = problem.options;
  const BundleOptions& bundle = fit.bundle;
  const auto [ratio, projection_ratio] = required_cost_ratios(fit.cameras, pairs, options);
  std::vector<Extension> extensions;
  if (options.refine.odd_distortion && options.refine.distortion && !bundle.refine.odd_distortion)
    extensions.push_back({ratio, [](CameraFit& next) { next.bundle.refine.odd_distortion = true; }});
  if (options.refine.centre && !bundle.refine.centre)
    extensions.push_back({ratio, [](CameraFit& next) { next.bundle.refine.centre = true; }});
  if (fit.cameras[0].is_flat) return extensions;

  if (options.refine.focal && !bundle.shared.focal.empty()) {
    extensions.push_back({1 / options.zoom_cost_ratio, [&](CameraFit& next) {
                            next.bundle.shared.focal.clear();
                            if (next.cameras[0].lens == separate[0].lens && !next.bundle.refine.centre)
                              next.cameras = separate;
                          }});
  }
  // A centre for each photo takes up nearly as much parallax as homographies do.
  if (options.refine.centre && !bundle.shared.centre.empty()) {
    extensions.push_back({ratio / std::pow(options.zoom_cost_ratio, 2), [](CameraFit& next) {
                            next.bundle.refine.centre = true;
                            next.bundle.shared.centre.clear();
                          }});
  }
  const auto fisheye = std::ranges::find_if(fit.cameras, is_fisheye, &Camera::lens);
  if (fisheye == fit.cameras.end() || !may_change_lens(problem)) return extensions;
  const double angle = mean_angle(fit.cameras, pairs);
  for (int number = 0; number < static_cast<int>(Lens::automatic); ++number) {
    const auto lens = static_cast<Lens>(number);
    if (is_fisheye(lens) && lens != fisheye->lens)
      extensions.push_back(
          {projection_ratio, [=](CameraFit& next) { change_projection(next, lens, angle); }, true});
  }
  return extensions;
}

}  // namespace

bool may_change_lens(const AlignmentProblem& problem) {
  return problem.options.refine.focal && problem.options.refine.distortion &&
         (problem.lens >= Lens::automatic || problem.lens == Lens::fisheye);
}

void select_lens_terms(CameraFit& fit, const AlignmentProblem& problem) {
  const std::vector<Camera> separate = fit.cameras;
  for (int round = 0; round < 8; ++round) {
    const std::vector<ControlPoints> pairs = reweight(fit, problem, Points::sample);
    if (round == 0 && problem.options.refine.focal && !fit.bundle.shared.focal.empty()) share_focals(fit);
    const LmSummary base = adjust_bundle(fit.cameras, pairs, fit.bundle);
    const std::vector<Extension> choices = extensions_of(fit, separate, pairs, problem);
    std::vector<CameraFit> fits(choices.size(), fit);
    std::vector<double> costs(choices.size());
    parallel_for(static_cast<int>(choices.size()), [&](int i) {
      const Extension& choice = choices[i];
      choice.apply(fits[i]);
      const double to_beat =
          choice.cost_ratio * (choice.may_win_by_priors ? base.final_cost : base.final_data_cost);
      const LmSummary result = fit_extension(fits[i], pairs, to_beat);
      costs[i] =
          std::max(result.final_cost / base.final_cost / choice.cost_ratio, result.final_data_cost / to_beat);
      // A true term hardly changes the focal length. One that imitates parallax in a narrow panorama lets it
      // run away, so that needs as much evidence as a zoom.
      if (!choice.may_win_by_priors && has_another_focal(fit, fits[i]))
        costs[i] = std::max(costs[i],
                            problem.options.zoom_cost_ratio * result.final_data_cost / base.final_data_cost);
    });
    const auto best = std::ranges::min_element(costs);
    if (best == costs.end() || *best >= 1) return;
    fit = std::move(fits[best - costs.begin()]);
  }
}

}  // namespace pixmoor
