// Global alignment (Szeliski, "Image Alignment and Stitching: A Tutorial", 2006, section 5). The cameras of
// the chosen model are refined by bundle adjustment in an outer loop of iteratively reweighted least squares,
// which selects and weights the control points anew from all putative matches in each round.
#include "stitch/registration/alignment.h"

#include "base/median.h"
#include "base/parallel.h"
#include "estimators/flat_scene.h"
#include "stitch/registration/levelling.h"
#include "stitch/registration/model_selection.h"

namespace pixmoor {
namespace {

/// Fills in the RMS errors, overall and of each pair, from the inliers of pairs that are consistent with the
/// cameras.
void measure_errors(Alignment& alignment, std::span<const TwoViewGeometry> geometries, double max_error) {
  const std::vector<Camera>& cameras = alignment.cameras;
  alignment.overlaps.resize(geometries.size());
  parallel_for(static_cast<int>(geometries.size()), [&](int i) {
    const auto& [a, b] = std::pair(geometries[i].a, geometries[i].b);
    if (geometries[i].inliers.empty()) return;
    const std::vector<double> of_all = errors_px(cameras[a], cameras[b], geometries[i].matches);
    std::vector<double> errors;
    errors.reserve(geometries[i].inliers.size());
    double squares = 0;
    for (const int inlier : geometries[i].inliers) {
      errors.push_back(std::min(of_all[inlier], cameras[b].diagonal()));
      squares += errors.back() * errors.back();
    }
    const int count = static_cast<int>(errors.size());
    if (median_of(errors) < max_error * cameras[b].diagonal())
      alignment.overlaps[i] = {a, b, count, std::sqrt(squares / count)};
  });
  double squares = 0;
  double count = 0;
  for (const Overlap& overlap : alignment.overlaps) {
    alignment.is_consistent.push_back(overlap.matches > 0);
    squares += overlap.matches * overlap.rms_px * overlap.rms_px;
    count += overlap.matches;
  }
  std::erase_if(alignment.overlaps, [](const Overlap& overlap) { return overlap.matches == 0; });
  alignment.rms_px = std::sqrt(squares / std::max(count, 1.0));
}

// A circle lies round the optical centre, so it shrinks if that is not where the rim put it. The rim may be
// the one that is wrong, so they meet halfway. A fisheye that fills its frame is used to the corners.
void fit_circle(Camera& camera, const Camera& prior) {
  const double moved = std::sqrt(squared_distance(camera.centre_offset, prior.centre_offset));
  if (prior.circle_radius > 0) {
    camera.circle_radius = std::max(prior.circle_radius - moved / 2, prior.circle_radius / 2);
  } else if (const double corner =
                 camera.diagonal() / 2 + std::hypot(camera.centre_offset.x, camera.centre_offset.y);
             camera.usable_radius() < corner) {
    camera.circle_radius = corner;
  }
}

}  // namespace

Alignment align_cameras(const AlignmentProblem& problem, std::span<const ViewHints* const> hints) {
  CameraFit fit = select_model(problem);
  converge(fit, problem);
  Alignment alignment{std::move(fit.cameras), 0, {}};
  for (std::size_t i = 0; i < problem.priors.size(); ++i) fit_circle(alignment.cameras[i], problem.priors[i]);
  measure_errors(alignment, problem.geometries, 3 * problem.options.max_consistent_error);
  if (!alignment.cameras[0].is_flat) {
    level(alignment.cameras, hints);
    return alignment;
  }
  const Camera& prior = problem.priors[0];
  constexpr double usual_focal = 0.75;  // in diagonals
  if (problem.priors.size() > 2)
    undo_foreshortening(alignment.cameras, prior.focal > 0 ? prior.focal : usual_focal * prior.diagonal());
  straighten_mosaic(alignment.cameras);
  return alignment;
}

}  // namespace pixmoor
