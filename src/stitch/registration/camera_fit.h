// Cameras together with the freedoms that they are fitted under, and the steps that refine them.
#pragma once

#include <map>

#include "estimators/bundle_adjustment.h"

namespace pixmoor {

/// One component of the match graph, and what is asked of its cameras.
struct AlignmentProblem {
  /// Each photo's size and likely lens, and its focal length where that is known.
  std::vector<Camera> priors;
  std::span<const TwoViewGeometry> geometries;
  Model model = Model::automatic;
  /// With `automatic` the lens of the priors is a hint, and with a fisheye only its projection is.
  Lens lens = Lens::automatic;
  OptimiseOptions options{};
  bool is_tiled = false;  ///< As in MatchGraph.
};

struct CameraFit {
  std::vector<Camera> cameras;
  BundleOptions bundle;
};

/// The error of keypoints in the cleanest images, in diagonals. A smaller improvement is chance.
inline constexpr double noise_floor = 1e-4;

/// A fit to a sample of the points ends when its cost changes by less than this fraction.
inline constexpr double sample_tolerance = 1e-3;

/// For each camera, the first that has the same key.
template <class Key>
std::vector<int> first_alike(int count, const Key& key) {
  std::vector<int> first(count);
  std::map<decltype(key(0)), int> firsts;
  for (int i = 0; i < count; ++i) first[i] = firsts.try_emplace(key(i), i).first->second;
  return first;
}

/// Refines at most the focal length and the main distortion. Photos that probably had the same lens share
/// them.
BundleOptions basic_bundle_options(std::span<const Camera> priors, const OptimiseOptions& options);

/// The weighting step of iteratively reweighted least squares: the control points that suit the cameras. It
/// also adapts the fit's robust loss and its priors to them. A `sample` has a few dozen points of each pair.
enum class Points : std::uint8_t { sample, all };
std::vector<ControlPoints> reweight(CameraFit& fit, const AlignmentProblem& problem, Points which);

/// Graduated non-convexity (Blake and Zisserman, "Visual Reconstruction", 1987). Where parallax sets pairs
/// against each other, a robust loss has a minimum for each side, and the start would choose. So a loss that
/// is wide enough to have one minimum comes first, and is narrowed step by step.
void anneal_conflicts(CameraFit& fit, const AlignmentProblem& problem);

/// Iteratively reweighted least squares, until no camera moves by more than `converged_degrees`. The result
/// then depends neither on the start nor on which inliers RANSAC happened to find.
void converge(CameraFit& fit, const AlignmentProblem& problem);

}  // namespace pixmoor
