// Coarse global alignment that tolerates false image pairs. It starts from a spanning tree of the match
// graph, which for a camera that turns has the pairs that rotation averaging trusts most. Further pairs are
// accepted only once they are consistent with the cameras, or if they close a loop ("gap closing" in
// Szeliski, "Image Alignment and Stitching: A Tutorial", 2006) without harming the accepted ones. Last, each
// photo is checked against its neighbours, and moved if more of them want it elsewhere.
#include "stitch/registration/coarse_alignment.h"

#include "estimators/flat_scene.h"
#include "estimators/rotation_averaging.h"

namespace pixmoor {
namespace {

constexpr int max_failed_closures = 4;

std::vector<WeightedEdge> edges_of(std::span<const ControlPoints> pairs) {
  std::vector<WeightedEdge> edges;
  for (const ControlPoints& pair : pairs) edges.push_back({pair.a, pair.b, pair.strength});
  return edges;
}

class CoarseAlignment {
 public:
  CoarseAlignment(CameraFit start, std::span<const ControlPoints> pairs, std::span<const WeightedEdge> edges,
                  const OptimiseOptions& options)
      : fit(std::move(start)), options_(options) {
    fit.bundle.prior_strength /= 2;  // far from the answer, the cost falls slowly
    fit.bundle.outlier_sigmas = 16;
    fit.bundle.solver.tolerance = 3e-3;
    const std::vector<int> tree = maximum_spanning_tree(static_cast<int>(fit.cameras.size()), edges);
    for (int i = 0; i < std::ssize(pairs); ++i)
      (std::ranges::find(tree, i) != tree.end() ? accepted_ : pending_).push_back(pairs[i]);
    adjust_bundle(fit.cameras, accepted_, fit.bundle);
    accept_consistent_pairs();
    close_loops();
    for (int photo = 0; photo < std::ssize(fit.cameras) && !pending_.empty(); ++photo)
      follow_neighbours(photo);
  }

  CameraFit fit;

 private:
  bool is_consistent(std::span<const Camera> cameras, const ControlPoints& pair) const {
    return median_error(cameras, pair) <= options_.max_consistent_error;
  }

  void accept_consistent_pairs() {
    while (true) {
      const auto consistent = std::ranges::stable_partition(
          pending_, [&](const ControlPoints& pair) { return !is_consistent(fit.cameras, pair); });
      if (consistent.empty()) return;
      accepted_.insert(accepted_.end(), consistent.begin(), consistent.end());
      pending_.erase(consistent.begin(), consistent.end());
      adjust_bundle(fit.cameras, accepted_, fit.bundle);
    }
  }

  // An inconsistent pair is either false, or closes a loop along which drift has accumulated. Only in the
  // second case can the cameras satisfy it at little cost to the other pairs.
  bool try_closure(const ControlPoints& candidate) {
    BundleOptions without_robust_loss = fit.bundle;
    without_robust_loss.outlier_sigmas = 1e4;
    without_robust_loss.solver.max_iterations = 20;
    std::vector<ControlPoints> extended = accepted_;
    extended.push_back(candidate);
    std::vector<Camera> closed = fit.cameras;
    adjust_bundle(closed, extended, without_robust_loss);
    const auto survives = [&](const ControlPoints& pair) {
      return median_error(closed, pair) <
             2 * median_error(fit.cameras, pair) + options_.max_consistent_error / 6;
    };
    if (!is_consistent(closed, candidate) || !std::ranges::all_of(accepted_, survives)) return false;
    fit.cameras = std::move(closed);
    accepted_ = std::move(extended);
    return true;
  }

  void close_loops() {
    std::vector<ControlPoints> rejected;
    for (int failures = 0; !pending_.empty() && failures < max_failed_closures;) {
      ControlPoints candidate = std::move(pending_.front());
      pending_.erase(pending_.begin());
      const bool is_near = median_error(fit.cameras, candidate) <= options_.max_loop_error;
      if (is_near && try_closure(candidate)) {
        accept_consistent_pairs();
      } else {
        failures += is_near ? 1 : 0;
        rejected.push_back(std::move(candidate));
      }
    }
    pending_.insert(pending_.begin(), rejected.begin(), rejected.end());
  }

  /// The cameras with one photo placed by one of its pairs alone.
  std::vector<Camera> placed_by(const ControlPoints& pair, int photo) const {
    std::vector<Camera> cameras = fit.cameras;
    const Camera& a = fit.cameras[pair.a];
    const Camera& b = fit.cameras[pair.b];
    const Matrix3 b_to_a =
        a.is_flat ? relative_similarity(a, b, pair.points) : relative_rotation(a, b, pair.points);
    cameras[photo].pose = photo == pair.b ? a.pose * b_to_a : b.pose * b_to_a.adjugate();
    return cameras;
  }

  void follow_neighbours(int photo) {
    const auto has_photo = [&](const ControlPoints& pair) { return pair.a == photo || pair.b == photo; };
    const auto support = [&](std::span<const Camera> cameras) {
      double votes = 0;
      for (const auto* pairs : {&accepted_, &pending_}) {
        for (const ControlPoints& pair : *pairs) {
          if (has_photo(pair) && median_error(cameras, pair) < 3 * options_.max_consistent_error)
            votes += std::sqrt(pair.strength);
        }
      }
      return votes;
    };
    bool has_moved = false;
    for (const ControlPoints& pair : pending_) {
      if (!has_photo(pair)) continue;
      std::vector<Camera> moved = placed_by(pair, photo);
      if (support(moved) <= support(fit.cameras)) continue;
      fit.cameras = std::move(moved);
      has_moved = true;
    }
    if (!has_moved) return;
    const auto broken = std::ranges::stable_partition(accepted_, [&](const ControlPoints& pair) {
      return !has_photo(pair) || is_consistent(fit.cameras, pair);
    });
    pending_.insert(pending_.end(), broken.begin(), broken.end());
    accepted_.erase(broken.begin(), broken.end());
    accept_consistent_pairs();
  }

  const OptimiseOptions& options_;
  std::vector<ControlPoints> accepted_;
  std::vector<ControlPoints> pending_;  // strongest first
};

}  // namespace

std::vector<ControlPoints> sample_verified_pairs(const AlignmentProblem& problem) {
  std::vector<ControlPoints> pairs;
  for (const TwoViewGeometry& geometry : problem.geometries) {
    if (!geometry.inliers.empty()) pairs.push_back(sample_inliers(geometry, problem.priors));
  }
  std::ranges::stable_sort(pairs, std::greater(), &ControlPoints::strength);
  return pairs;
}

std::vector<ControlPoints> strongest_tree(int photo_count, std::span<const ControlPoints> pairs) {
  std::vector<ControlPoints> tree;
  for (const int i : maximum_spanning_tree(photo_count, edges_of(pairs))) tree.push_back(pairs[i]);
  return tree;
}

CameraFit coarse_rotations(std::span<const Camera> priors, std::vector<Camera> start,
                           std::span<const ControlPoints> pairs, const OptimiseOptions& options) {
  CameraFit fit{std::move(start), basic_bundle_options(priors, options)};
  SharedIntrinsics& shared = fit.bundle.shared;
  shared.focal = first_alike(static_cast<int>(priors.size()),
                             [&](int i) { return std::pair(shared.distortion[i], fit.cameras[i].focal); });
  // A hint that the start has contradicted is stale, and would drag the focal length back.
  for (std::size_t i = 0; i < priors.size(); ++i) {
    if (std::abs(std::log(priors[i].focal / fit.cameras[i].focal)) > 0.5) fit.bundle.focal_priors[i] = 0;
  }
  const std::vector<WeightedEdge> edges = average_rotations(fit.cameras, pairs);
  return CoarseAlignment(std::move(fit), pairs, edges, options).fit;
}

CameraFit coarse_mosaic(std::span<const Camera> priors, std::vector<Camera> start, FlatFreedom freedom,
                        std::span<const ControlPoints> pairs, const OptimiseOptions& options) {
  CameraFit fit{std::move(start), basic_bundle_options(priors, options)};
  fit.bundle.flat = freedom;
  return CoarseAlignment(std::move(fit), pairs, edges_of(pairs), options).fit;
}

}  // namespace pixmoor
