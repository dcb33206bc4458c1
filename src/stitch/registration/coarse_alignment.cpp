// Coarse global alignment that tolerates false image pairs. Cameras are chained along a maximum spanning tree
// of the match graph and bundle-adjusted. Further pairs are accepted only once they are consistent with the
// cameras, or if they close a loop ("gap closing" in Szeliski, "Image Alignment and Stitching: A Tutorial",
// 2006) without harming the accepted ones.
#include "stitch/registration/coarse_alignment.h"

#include <tuple>

#include "base/median.h"
#include "estimators/flat_scene.h"
#include "stitch/registration/initial_cameras.h"

namespace pixmoor {
namespace {

constexpr int max_failed_closures = 4;

/// For each photo, the first that has the same key.
template <class Key>
std::vector<int> first_alike(const std::vector<Camera>& priors, const Key& key) {
  std::vector<int> first;
  first.reserve(priors.size());
  for (const Camera& camera : priors)
    first.push_back(static_cast<int>(std::ranges::find(priors, key(camera), key) - priors.begin()));
  return first;
}

}  // namespace

double median_error(const std::vector<Camera>& cameras, const ControlPoints& pair) {
  std::vector<double> errors;
  for (const WeightedMatch& point : pair.points)
    errors.push_back(error_px(cameras[pair.a], cameras[pair.b], point.match));
  return median_of(errors) / cameras[pair.b].diagonal();
}

BundleOptions coarse_bundle_options(const std::vector<Camera>& priors, const OptimiseOptions& options) {
  const auto lens_of = [](const Camera& camera) {
    return std::tuple(std::max(camera.width, camera.height), std::min(camera.width, camera.height),
                      camera.focal, camera.lens, camera.distortion, camera.odd_distortion);
  };
  // The centre's offset turns with the photo, so an upright one does not share it with one on its side.
  const auto centre_of = [&](const Camera& camera) {
    return std::tuple(lens_of(camera), camera.width, camera.centre_offset);
  };
  BundleOptions bundle{
      .refine = {options.refine.focal, options.refine.distortion, false, false},
      .shared = {.distortion = first_alike(priors, lens_of), .centre = first_alike(priors, centre_of)},
      .prior_strength = options.prior_strength};
  for (const Camera& camera : priors) bundle.focal_priors.push_back(camera.focal);
  return bundle;
}

CoarseAlignment::CoarseAlignment(const std::vector<Camera>& priors,
                                 std::span<const TwoViewGeometry> geometries, Model model,
                                 const OptimiseOptions& options)
    : options_(options), bundle_(coarse_bundle_options(priors, options)) {
  bundle_.prior_strength /= 2;  // far from the answer, the cost falls slowly
  bundle_.outlier_sigmas = 16;
  bundle_.solver.tolerance = 1e-3;
  const std::vector<int> tree = maximum_spanning_tree(static_cast<int>(priors.size()), geometries, 0);
  for (const int i : tree) accepted.push_back(sample_inliers(geometries[i], priors));
  std::vector<int> others;
  for (int i = 0; i < std::ssize(geometries); ++i) {
    if (!geometries[i].inliers.empty() && std::ranges::find(tree, i) == tree.end()) others.push_back(i);
  }
  std::ranges::stable_sort(others, std::greater(), [&](int i) { return geometries[i].strength(); });
  for (const int i : others) pending.push_back(sample_inliers(geometries[i], priors));

  cameras = model == Model::flat ? initial_flat_cameras(priors, accepted)
                                 : initial_cameras(priors, accepted, !options.refine.focal);
  adjust_bundle(cameras, accepted, bundle_);
  accept_consistent_pairs();
  close_loops();
}

void CoarseAlignment::accept_consistent_pairs() {
  while (true) {
    const auto consistent = std::ranges::stable_partition(pending, [&](const ControlPoints& pair) {
      return median_error(cameras, pair) > options_.max_consistent_error;
    });
    if (consistent.empty()) return;
    accepted.insert(accepted.end(), consistent.begin(), consistent.end());
    pending.erase(consistent.begin(), consistent.end());
    adjust_bundle(cameras, accepted, bundle_);
  }
}

// An inconsistent pair is either false, or closes a loop along which drift has accumulated. Only in the
// second case can the cameras satisfy it at little cost to the other pairs.
void CoarseAlignment::close_loops() {
  BundleOptions without_robust_loss = bundle_;
  without_robust_loss.outlier_sigmas = 1e4;
  for (int failures = 0; !pending.empty() && failures < max_failed_closures;) {
    const ControlPoints candidate = std::move(pending.front());
    pending.erase(pending.begin());
    if (median_error(cameras, candidate) > options_.max_loop_error) continue;
    std::vector<ControlPoints> extended = accepted;
    extended.push_back(candidate);
    std::vector<Camera> closed = cameras;
    adjust_bundle(closed, extended, without_robust_loss);
    const auto survives = [&](const ControlPoints& pair) {
      return median_error(closed, pair) < 2 * median_error(cameras, pair) + options_.max_consistent_error / 6;
    };
    if (median_error(closed, candidate) < options_.max_consistent_error &&
        std::ranges::all_of(accepted, survives)) {
      cameras = std::move(closed);
      accepted = std::move(extended);
      accept_consistent_pairs();
    } else {
      ++failures;
    }
  }
}

}  // namespace pixmoor
