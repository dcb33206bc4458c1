// Chooses the lens and the motion model. Each candidate is aligned with its own distortion, and all are
// judged on the same matches, by the geometric mean of their errors.
//
// Homographies can describe any rotation of less than half a circle, and a rotation with a long enough lens
// imitates any translation, so the closer fit alone does not decide. A rotation must either fit clearly
// better than similarities, which shows perspective, or give the focal length that EXIF states. A flat scene
// then wins only with a far closer fit.
#include "stitch/registration/model_selection.h"

#include "base/median.h"
#include "base/parallel.h"
#include "estimators/flat_scene.h"
#include "stitch/registration/coarse_alignment.h"
#include "stitch/registration/flat_freedom.h"
#include "stitch/registration/initial_cameras.h"
#include "stitch/registration/lens_terms.h"

namespace pixmoor {
namespace {

bool has_fisheye(std::span<const Camera> cameras) {
  return std::ranges::any_of(cameras, is_fisheye, &Camera::lens);
}

std::vector<Camera> with_lens(std::vector<Camera> cameras, Lens lens) {
  for (Camera& camera : cameras) {
    if (is_fisheye(camera.lens) == is_fisheye(lens)) continue;
    camera.lens = lens;
    camera.distortion = 0;
    camera.odd_distortion = {};
  }
  return cameras;
}

// Whether two optical axes are over 120 degrees apart. Such photos span about half a circle or more, which no
// plane can hold.
bool spans_wide_angle(const std::vector<Camera>& cameras) {
  return std::ranges::any_of(cameras, [&](const Camera& one) {
    return std::ranges::any_of(cameras,
                               [&](const Camera& other) { return dot(one.axis(), other.axis()) < -0.5; });
  });
}

bool agrees_with_exif(const std::vector<Camera>& cameras, const std::vector<Camera>& priors) {
  std::vector<double> ratios;
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    if (priors[i].focal > 0) ratios.push_back(cameras[i].focal / priors[i].focal);
  }
  const double ratio = ratios.empty() ? 0 : median_of(ratios);
  return ratio > 0.7 && ratio < 1.4;
}

/// The logarithms of errors in diagonals, under each of two fits.
struct LogErrors {
  std::array<double, 2> sums{};
  double count = 0;
};

LogErrors log_errors(const TwoViewGeometry& geometry, std::array<std::span<const Camera>, 2> fits,
                     double cutoff) {
  constexpr std::size_t sample_size = 40;
  if (geometry.inliers.empty()) return {};
  std::vector<Correspondence> sample;
  sample.reserve(sample_size);
  for (std::size_t i = 0; i < geometry.matches.size(); i += geometry.matches.size() / sample_size + 1)
    sample.push_back(geometry.matches[i]);
  std::array<std::vector<double>, 2> errors;
  for (int k = 0; k < 2; ++k) {
    const Camera& b = fits[k][geometry.b];
    errors[k] = errors_px(fits[k][geometry.a], b, sample);
    for (double& error : errors[k]) error = std::min(error / b.diagonal(), cutoff);
  }
  LogErrors logs;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    if (std::min(errors[0][i], errors[1][i]) >= cutoff) continue;
    for (int k = 0; k < 2; ++k)
      logs.sums[k] += std::log(errors[k][i] * errors[k][i] + noise_floor * noise_floor) / 2;
    ++logs.count;
  }
  return logs;
}

class ModelSelection {
 public:
  explicit ModelSelection(const AlignmentProblem& problem)
      : problem_(problem),
        options_(problem.options),
        pairs_(sample_verified_pairs(problem)),
        tree_(strongest_tree(static_cast<int>(problem.priors.size()), pairs_)),
        may_be_flat_(problem.model == Model::automatic &&
                     (!has_fisheye(problem.priors) ||
                      (problem.lens == Lens::automatic && may_change_lens(problem)))) {}

  /// Shifts alone, through a lens that is taken as given.
  CameraFit tiles() const {
    const std::vector<Camera> priors = with_lens(problem_.priors, Lens::rectilinear);
    std::vector<Camera> start = initial_flat_cameras(priors, tree_);
    restrict_poses(start, shift_dof, {});
    OptimiseOptions options = options_;
    options.refine = {false, false, false, false};
    return coarse_mosaic(priors, std::move(start), {shift_dof}, pairs_, options);
  }

  CameraFit rough() {
    if (problem_.model == Model::flat) return tilted(similarities());
    const std::vector<Start> starts = rotation_starts();
    if (!may_be_flat_ || shows_strong_perspective(starts[0].guess)) return rotations(starts);
    CameraFit turning;
    CameraFit upright;
    parallel_for(2, [&](int i) {
      if (i == 0) turning = rotations(starts);
      if (i == 1) mosaic_ = tilted(upright = similarities());
    });
    return is_rotation(turning, upright) ? turning : *mosaic_;
  }

  CameraFit refined(CameraFit fit) const {
    if (!fit.cameras[0].is_flat) {
      fit = with_lens_terms(std::move(fit));
      if (!may_be_flat_ || spans_wide_angle(fit.cameras) || errors_of(fit, fit)[0] < options_.poor_fit / 8)
        return fit;
    }
    CameraFit flat = homographies(fit.cameras[0].is_flat ? fit : mosaic_ ? *mosaic_ : tilted(similarities()));
    if (!fit.cameras[0].is_flat) {
      // Homographies take up some parallax too, so they must do far better, and more so against EXIF.
      const auto [rotation_error, flat_error] = errors_of(fit, flat);
      // No lens has so much pincushion distortion. It only lets a plane imitate a cylinder.
      constexpr double largest_pincushion = 0.06;
      if (flat.cameras[0].distortion > largest_pincushion) return fit;
      const bool is_doubtful =
          rotation_error > options_.poor_fit || !agrees_with_exif(fit.cameras, problem_.priors);
      if (flat_error > (is_doubtful ? 0.35 : 0.15) * rotation_error) return fit;
    }
    restrict_flat_freedom(flat, problem_);
    if (flat.bundle.refine.distortion) select_lens_terms(flat, problem_);
    return flat;
  }

 private:
  struct Start {
    std::vector<Camera> priors;
    InitialCameras guess;
  };

  // No lens has the distortion with which a flat scene could imitate so wide a view. That spares fitting one.
  bool shows_strong_perspective(const InitialCameras& guess) const {
    const Camera& camera = guess.cameras[tree_[0].a];
    const std::vector<Camera> flat =
        initial_flat_cameras(with_lens(problem_.priors, Lens::rectilinear), tree_);
    double error = 0;
    for (const ControlPoints& pair : tree_)
      error += median_error(flat, pair) / static_cast<double>(tree_.size());
    return camera.focal < 0.9 * camera.diagonal() && guess.error < 0.6 * error;
  }

  bool is_rotation(const CameraFit& turning, const CameraFit& upright) const {
    const bool has_exif = agrees_with_exif(turning.cameras, problem_.priors);
    const auto [own_error, tilted_error] = errors_of(turning, mosaic_.value());
    const auto [error, similarity_error] = errors_of(turning, upright);
    if (tilted_error < (has_exif ? 0.35 : 0.5) * own_error) return false;
    if (error < (has_exif ? 2 : options_.perspective_error_ratio) * similarity_error) return true;
    // Strong parallax spoils every fit about alike, but only perspective leads to so short a lens.
    const Camera& camera = turning.cameras[0];
    if (similarity_error > 20 * noise_floor && error < similarity_error && own_error < 1.1 * tilted_error &&
        camera.focal < 1.5 * camera.diagonal())
      return true;
    // In one row of photos, pincushion distortion imitates perspective so well that parallax hides the
    // difference. Perspective is by far the commoner of the two.
    const double parallax = similarity_error - 4 * noise_floor;
    if (upright.cameras[0].distortion <= 0 || error > similarity_error + parallax / 2) return false;
    const auto [curved_error, straight_error] = errors_of(turning, undistorted(upright));
    return curved_error < options_.perspective_error_ratio * straight_error;
  }

  CameraFit undistorted(CameraFit fit) const {
    fit.bundle.refine.distortion = false;
    for (Camera& camera : fit.cameras) camera.distortion = 0;
    return settled(std::move(fit));
  }

  CameraFit with_lens_terms(CameraFit basic) const {
    anneal_conflicts(basic, problem_);
    CameraFit fit = basic;
    select_lens_terms(fit, problem_);
    if (const auto [before, after] = errors_of(basic, fit); after > before / 2) return fit;
    // A lens that was so far off may have lost pairs, so the rotations start again.
    CameraFit again{coarse_rotations(problem_.priors, fit.cameras, pairs_, options_).cameras, fit.bundle};
    anneal_conflicts(again, problem_);
    select_lens_terms(again, problem_);
    const auto [first, second] = errors_of(fit, again);
    return second < first ? again : fit;
  }

  /// One round on all the matches, since a pair's inliers favour the model that verified them.
  CameraFit settled(CameraFit fit) const {
    const std::vector<ControlPoints> pairs = reweight(fit, problem_, Points::sample);
    fit.bundle.solver.tolerance = 1e-2;
    adjust_bundle(fit.cameras, pairs, fit.bundle);
    return fit;
  }

  /// The typical error of each fit in diagonals, over a sample of the matches that either of them explains.
  std::array<double, 2> errors_of(const CameraFit& first, const CameraFit& second) const {
    std::vector<LogErrors> by_pair(problem_.geometries.size());
    parallel_strips(static_cast<int>(by_pair.size()), 8, [&](int begin, int end) {
      for (int i = begin; i < end; ++i)
        by_pair[i] =
            log_errors(problem_.geometries[i], {first.cameras, second.cameras}, options_.match_cutoff);
    });
    LogErrors all{{}, 1e-9};
    for (const auto& [sums, count] : by_pair)
      all = {{all.sums[0] + sums[0], all.sums[1] + sums[1]}, all.count + count};
    return {std::exp(all.sums[0] / all.count), std::exp(all.sums[1] / all.count)};
  }

  /// The priors as they are, and then with the lenses that they might have instead.
  std::vector<Start> rotation_starts() const {
    std::vector<Start> starts{{problem_.priors, {}}};
    if (problem_.lens == Lens::automatic && may_change_lens(problem_)) {
      if (has_fisheye(problem_.priors)) starts.push_back({with_lens(problem_.priors, Lens::rectilinear), {}});
      if (!std::ranges::all_of(problem_.priors, is_fisheye, &Camera::lens))
        starts.push_back({with_lens(problem_.priors, Lens::fisheye), {}});
    }
    parallel_for(static_cast<int>(starts.size()), [&](int i) {
      starts[i].guess = initial_cameras(starts[i].priors, tree_, !options_.refine.focal);
    });
    if (const InitialCameras guess = starts[0].guess; !guess.without_prior.empty())
      starts.push_back({problem_.priors, {guess.without_prior, guess.error}});
    return starts;
  }

  CameraFit rotations(std::span<const Start> starts) const {
    std::vector<std::optional<CameraFit>> fits(starts.size());
    parallel_for(static_cast<int>(starts.size()), [&](int i) {
      const auto& [priors, guess] = starts[i];
      // A narrow fisheye is a rectilinear lens with a little distortion.
      const Camera& camera = guess.cameras[tree_[0].a];
      const bool is_narrow = is_fisheye(camera.lens) && camera.focal > camera.diagonal();
      if (i == 0 || (guess.error < 1.5 * starts[0].guess.error && !is_narrow))
        fits[i] = settled(coarse_rotations(priors, guess.cameras, pairs_, options_));
    });
    CameraFit best = std::move(fits[0].value());
    for (std::optional<CameraFit>& other : std::span(fits).subspan(1)) {
      if (!other) continue;
      const auto [error, other_error] = errors_of(best, *other);
      if (other_error < std::sqrt(options_.fuller_model_cost_ratio) * error) best = std::move(*other);
    }
    return best;
  }

  CameraFit similarities() const {
    const std::vector<Camera> priors = with_lens(problem_.priors, Lens::rectilinear);
    return settled(
        coarse_mosaic(priors, initial_flat_cameras(priors, tree_), {similarity_dof}, pairs_, options_));
  }

  /// With one tilt for all, where there are enough photos to show it.
  CameraFit tilted(CameraFit fit) const {
    if (fit.cameras.size() < 3) return fit;
    fit.bundle.flat.has_shared_tilt = true;
    return settled(std::move(fit));
  }

  CameraFit homographies(const CameraFit& mosaic) const {
    const FlatFreedom freedom{.usual_tilt = median_tilt(mosaic.cameras),
                              .usual_scale = mosaic.bundle.flat.usual_scale};
    return settled(coarse_mosaic(with_lens(problem_.priors, Lens::rectilinear), mosaic.cameras, freedom,
                                 pairs_, options_));
  }

  const AlignmentProblem& problem_;
  const OptimiseOptions& options_;
  std::vector<ControlPoints> pairs_;
  std::vector<ControlPoints> tree_;
  bool may_be_flat_;
  std::optional<CameraFit> mosaic_;  // the flat rival of a rotation, if it has one
};

bool is_tiled(const AlignmentProblem& problem) {
  return problem.is_tiled && problem.model != Model::rotation;
}

}  // namespace

CameraFit select_rough_model(const AlignmentProblem& problem) {
  ModelSelection selection(problem);
  return is_tiled(problem) ? selection.tiles() : selection.rough();
}

CameraFit select_model(const AlignmentProblem& problem) {
  ModelSelection selection(problem);
  return is_tiled(problem) ? selection.tiles() : selection.refined(selection.rough());
}

}  // namespace pixmoor
