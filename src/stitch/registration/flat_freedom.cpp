// Backward elimination for flat scenes. Each simpler model is fitted to the same control points, and is kept
// if its cost for each residual degree of freedom is nearly that of the homographies.
#include "stitch/registration/flat_freedom.h"

#include "estimators/flat_scene.h"

namespace pixmoor {
namespace {

/// Fits, and returns the cost over the degrees of freedom that are left. So a model gains nothing from
/// fitting the noise of a few points.
double reduced_cost(CameraFit& fit, std::span<const ControlPoints> pairs) {
  double residuals = 0;
  double floor = 0;
  for (const ControlPoints& pair : pairs) {
    const double noise_px = noise_floor * fit.cameras[pair.b].diagonal();
    for (const auto& [match, weight] : pair.points) {
      residuals += 2 * std::min(1.0, 4 * weight);
      floor += weight * std::pow(noise_px / match.sigma, 2);
    }
  }
  const double unknowns = fit.bundle.flat.dof * (static_cast<double>(fit.cameras.size()) - 1);
  const double cost = adjust_bundle(fit.cameras, pairs, fit.bundle).final_data_cost;
  return cost * residuals / std::max(residuals - unknowns, 0.1 * residuals) + floor;
}

}  // namespace

void restrict_flat_freedom(CameraFit& fit, const AlignmentProblem& problem) {
  const std::vector<ControlPoints> pairs = reweight(fit, problem, Points::sample);
  const double allowed = reduced_cost(fit, pairs) / problem.options.fuller_model_cost_ratio;
  const auto try_model = [&](int dof, bool has_tilt, bool has_distortion) {
    CameraFit simpler = fit;
    restrict_poses(simpler.cameras, dof, has_tilt ? median_tilt(fit.cameras) : Point());
    simpler.bundle.flat.dof = dof;
    simpler.bundle.flat.has_shared_tilt = has_tilt;
    if (!has_distortion) {
      simpler.bundle.refine = {false, false, false, false};
      for (std::size_t i = 0; i < fit.cameras.size(); ++i) {
        simpler.cameras[i].distortion = problem.priors[i].distortion;
        simpler.cameras[i].odd_distortion = problem.priors[i].odd_distortion;
        simpler.cameras[i].centre_offset = problem.priors[i].centre_offset;
      }
    }
    const double cost = reduced_cost(simpler, pairs);
    if (cost > allowed) return false;
    fit = std::move(simpler);
    return true;
  };
  if (try_model(shift_dof, false, false)) return;
  const bool may_tilt = fit.cameras.size() > 2;
  if (!try_model(similarity_dof, may_tilt, true)) return;
  if (try_model(rigid_dof, may_tilt, true)) try_model(shift_dof, may_tilt, true);
  if (may_tilt) try_model(fit.bundle.flat.dof, false, true);
}

}  // namespace pixmoor
