// Initialises rotating cameras. The first camera's focal length is searched on a geometric scale. For each
// candidate, every further camera on the spanning tree gets the focal length that equalises the angular
// spread of the matched rays, and the rotation that aligns them (orthogonal Procrustes; Arun, Huang and
// Blostein, "Least-Squares Fitting of Two 3-D Point Sets", PAMI 1987). The least total reprojection error
// wins.
#include "stitch/registration/initial_cameras.h"

#include "base/parallel.h"
#include "estimators/fisheye_rotation.h"

namespace pixmoor {
namespace {

/// The angular spread of the rays in camera b, over that in camera a.
double spread_ratio(const RayMoments& moments) {
  const auto spread = [](Vector3 mean) { return std::sqrt(std::max(1 - dot(mean, mean), 1e-15)); };
  return spread(moments.mean_b) / spread(moments.mean_a);
}

/// The focal length for `next`, whose points are on side b.
double next_focal(const Camera& known, Camera next, std::span<const WeightedMatch> points) {
  // Matches along an image circle have the same spread at any focal length.
  const bool are_round = is_fisheye(known.lens) && known.circle_radius > 0 && next.circle_radius > 0;
  next.focal = are_round ? known.focal * next.circle_radius / known.circle_radius : known.focal;
  // A rotation preserves the angles between rays, so the right focal length makes the two spreads equal.
  constexpr double least_zoom = 0.08;
  for (int i = 0; i < 4 && !are_round; ++i) {
    const double factor = spread_ratio(ray_moments(known, next, points));
    if (i == 0 && std::abs(factor - 1) < least_zoom / 2) break;
    next.focal = std::clamp(next.focal * factor, 0.05 * next.diagonal(), 100 * next.diagonal());
  }
  const bool is_alike = known.diagonal() == next.diagonal() && known.lens == next.lens;
  return is_alike && std::abs(next.focal / known.focal - 1) < least_zoom ? known.focal : next.focal;
}

/// The tree with a few points of each pair, and with the camera that is placed first on side a.
std::vector<ControlPoints> directed_sample(std::span<const ControlPoints> tree, std::size_t camera_count) {
  constexpr std::size_t sample_size = 24;
  std::vector<bool> placed(camera_count);
  placed[tree.front().a] = true;
  std::vector<ControlPoints> directed(tree.begin(), tree.end());
  for (ControlPoints& pair : directed) {
    pair.points.resize(std::min(pair.points.size(), sample_size));
    if (!placed[pair.a]) {
      std::swap(pair.a, pair.b);
      for (WeightedMatch& point : pair.points) std::swap(point.match.a, point.match.b);
    }
    placed[pair.b] = true;
  }
  return directed;
}

InitialCameras guess_from(double first_focal, const std::vector<Camera>& priors,
                          std::span<const ControlPoints> tree, bool keeps_focals = false) {
  constexpr double max_error = 0.1;  // so that a false pair does not decide
  InitialCameras guess{priors};
  guess.cameras[tree.front().a].focal = first_focal;
  for (const ControlPoints& pair : tree) {
    const Camera& known = guess.cameras[pair.a];
    Camera& next = guess.cameras[pair.b];
    if (!keeps_focals) next.focal = next_focal(known, next, pair.points);
    next.pose = known.pose * relative_rotation(known, next, pair.points);
    for (const double error : errors_px(known, next, pair.points)) {
      guess.error += std::min(error / next.diagonal(), max_error) /
                     static_cast<double>(pair.points.size() * tree.size());
    }
  }
  return guess;
}

// The search runs from a 130-degree lens to a long telephoto, or over the fisheyes that are made, in steps
// that bundle adjustment easily bridges.
std::vector<double> focals_to_try(const Camera& camera) {
  std::vector<double> focals;
  if (!is_fisheye(camera.lens)) {
    for (int i = 0; i < 28; ++i) focals.push_back(0.23 * std::pow(1.16, i) * camera.diagonal());
  } else if (camera.circle_radius > 0) {
    for (int i = 0; i < 32; ++i) focals.push_back(focal_reaching(camera, radians(125) / std::pow(1.04, i)));
  } else {
    for (int i = 0; i < 18; ++i) focals.push_back(focal_reaching(camera, radians(160) / std::pow(1.13, i)));
  }
  return focals;
}

}  // namespace

InitialCameras initial_cameras(const std::vector<Camera>& priors, std::span<const ControlPoints> tree,
                               bool keeps_focals) {
  const std::vector<ControlPoints> directed = directed_sample(tree, priors.size());
  const int first = tree.front().a;
  if (keeps_focals) return guess_from(priors[first].focal, priors, directed, true);
  const std::vector<double> focals = focals_to_try(priors[first]);
  std::vector<InitialCameras> guesses(focals.size());
  parallel_for(static_cast<int>(focals.size()),
               [&](int i) { guesses[i] = guess_from(focals[i], priors, directed); });
  const InitialCameras& best = *std::ranges::min_element(guesses, {}, &InitialCameras::error);

  // A prior focal length can be stale, as after a crop. But lens distortion biases the search, so the prior
  // is preferred unless it fits far worse.
  const auto with_prior = std::ranges::find_if(priors, [](const Camera& camera) { return camera.focal > 0; });
  if (with_prior != priors.end()) {
    const double ratio = best.cameras[first].focal / best.cameras[with_prior - priors.begin()].focal;
    InitialCameras from_prior = guess_from(with_prior->focal * ratio, priors, directed);
    const bool is_doubtful =
        from_prior.error > 1.3 * best.error &&
        std::abs(std::log(from_prior.cameras[first].focal / best.cameras[first].focal)) > 0.3;
    if (from_prior.error < 3 * best.error)
      return {std::move(from_prior.cameras), best.error, is_doubtful ? best.cameras : std::vector<Camera>()};
  }
  return best;
}

}  // namespace pixmoor
