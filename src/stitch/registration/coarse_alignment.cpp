// Coarse global alignment that tolerates false image pairs. It starts from a spanning tree of the match
// graph, which for a camera that turns has the pairs that rotation averaging trusts most. Further pairs are
// accepted only once they are consistent with the cameras, or if they close a loop ("gap closing" in
// Szeliski, "Image Alignment and Stitching: A Tutorial", 2006) without harming the accepted ones. Last, each
// photo is checked against its neighbours, and moved if more of them want it elsewhere.
#include "stitch/registration/coarse_alignment.h"

#include <atomic>
#include <deque>
#include <utility>

#include "base/parallel.h"
#include "estimators/flat_scene.h"
#include "estimators/rotation_averaging.h"

namespace pixmoor {
namespace {

constexpr int max_failed_closures = 4;
// Under a model that does not suit them, a large set would take in its pairs one by one, with an adjustment
// of all its cameras for each. So growth by less than this share is slight, and earns no adjustment (Wu,
// "Towards Linear-Time Incremental Structure from Motion", 3DV 2013). Only so many closures may bring no
// more.
constexpr double slight_growth = 1.0 / 256;
constexpr int max_slight_closures = 16;

std::vector<WeightedEdge> edges_of(std::span<const ControlPoints> pairs) {
  std::vector<WeightedEdge> edges;
  for (const ControlPoints& pair : pairs) edges.push_back({pair.a, pair.b, pair.strength});
  return edges;
}

/// Calls `use` with each pair's index and its median error, on all cores.
template <class Pairs, class Use>
void for_each_error(std::span<const Camera> cameras, const Pairs& pairs, const Use& use) {
  parallel_strips(static_cast<int>(pairs.size()), 8, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) use(i, median_error(cameras, pairs[i]));
  });
}

class CoarseAlignment {
 public:
  CoarseAlignment(CameraFit start, std::span<const ControlPoints> pairs, std::span<const WeightedEdge> edges,
                  const OptimiseOptions& options)
      : fit(std::move(start)), options_(options) {
    fit.bundle.prior_strength /= 2;  // far from the answer, the cost falls slowly
    fit.bundle.outlier_sigmas = 16;
    fit.bundle.solver.tolerance = 3e-3;
    std::vector<bool> is_in_tree(pairs.size());
    for (const int i : maximum_spanning_tree(static_cast<int>(fit.cameras.size()), edges))
      is_in_tree[i] = true;
    for (std::size_t i = 0; i < pairs.size(); ++i)
      is_in_tree[i] ? accepted_.push_back(pairs[i]) : pending_.push_back(pairs[i]);
    adjust_bundle(fit.cameras, accepted_, fit.bundle);
    accept_consistent_pairs();
    close_loops();
    std::vector<std::vector<const ControlPoints*>> pairs_at(fit.cameras.size());
    for (const ControlPoints& pair : pairs) {
      pairs_at[pair.a].push_back(&pair);
      pairs_at[pair.b].push_back(&pair);
    }
    for (int photo = 0; photo < std::ssize(fit.cameras) && !pending_.empty(); ++photo)
      follow_neighbours(photo, pairs_at[photo]);
  }

  CameraFit fit;

 private:
  bool is_consistent(std::span<const Camera> cameras, const ControlPoints& pair) const {
    return median_error(cameras, pair) <= options_.max_consistent_error;
  }

  bool has_grown_from(std::size_t before) const {
    return static_cast<double>(accepted_.size() - before) > slight_growth * static_cast<double>(before);
  }

  void accept_consistent_pairs() {
    while (true) {
      const std::size_t before = accepted_.size();
      std::vector<double> errors(pending_.size());
      for_each_error(fit.cameras, pending_, [&](int i, double error) { errors[i] = error; });
      std::deque<ControlPoints> rest;
      for (std::size_t i = 0; i < errors.size(); ++i) {
        if (errors[i] <= options_.max_consistent_error) {
          accepted_.push_back(std::move(pending_[i]));
        } else {
          rest.push_back(std::move(pending_[i]));
        }
      }
      pending_ = std::move(rest);
      if (!has_grown_from(before)) return;
      adjust_bundle(fit.cameras, accepted_, fit.bundle);
    }
  }

  // An inconsistent pair is either false, or closes a loop along which drift has accumulated. Only in the
  // second case can the cameras satisfy it at little cost to the other pairs.
  bool try_closure(const ControlPoints& candidate) {
    BundleOptions without_robust_loss = fit.bundle;
    without_robust_loss.outlier_sigmas = 1e4;
    without_robust_loss.solver.max_iterations = 20;
    accepted_.push_back(candidate);
    std::vector<Camera> closed = fit.cameras;
    adjust_bundle(closed, accepted_, without_robust_loss);
    accepted_.pop_back();
    if (!is_consistent(closed, candidate)) return false;
    std::atomic<bool> harms = false;
    for_each_error(closed, accepted_, [&](int i, double error) {
      const double tolerance = options_.max_consistent_error / 6;
      if (!(error < tolerance || error < 2 * median_error(fit.cameras, accepted_[i]) + tolerance))
        harms = true;
    });
    if (harms) return false;
    fit.cameras = std::move(closed);
    accepted_.push_back(candidate);
    return true;
  }

  void close_loops() {
    std::vector<ControlPoints> rejected;
    for (int failures = 0, slight = 0;
         !pending_.empty() && failures < max_failed_closures && slight < max_slight_closures;) {
      const std::size_t before = accepted_.size();
      ControlPoints candidate = std::move(pending_.front());
      pending_.pop_front();
      const bool is_near = median_error(fit.cameras, candidate) <= options_.max_loop_error;
      if (is_near && try_closure(candidate)) {
        accept_consistent_pairs();
        slight += has_grown_from(before) ? 0 : 1;
      } else {
        failures += is_near ? 1 : 0;
        rejected.push_back(std::move(candidate));
      }
    }
    std::move(rejected.rbegin(), rejected.rend(), std::front_inserter(pending_));
  }

  /// A photo's pose by one of its pairs alone.
  Matrix3 pose_by(const ControlPoints& pair, int photo) const {
    const Camera& a = fit.cameras[pair.a];
    const Camera& b = fit.cameras[pair.b];
    const Matrix3 b_to_a =
        a.is_flat ? relative_similarity(a, b, pair.points) : relative_rotation(a, b, pair.points);
    return photo == pair.b ? a.pose * b_to_a : b.pose * b_to_a.adjugate();
  }

  void follow_neighbours(int photo, std::span<const ControlPoints* const> own_pairs) {
    const auto has_photo = [&](const ControlPoints& pair) { return pair.a == photo || pair.b == photo; };
    const auto support = [&] {
      double votes = 0;
      for (const ControlPoints* pair : own_pairs) {
        if (median_error(fit.cameras, *pair) < 3 * options_.max_consistent_error)
          votes += std::sqrt(pair->strength);
      }
      return votes;
    };
    std::optional<double> most;
    bool has_moved = false;
    for (const ControlPoints& pair : pending_) {
      if (!has_photo(pair)) continue;
      if (!most) most = support();
      const Matrix3 before = std::exchange(fit.cameras[photo].pose, pose_by(pair, photo));
      if (const double votes = support(); votes > *most) {
        most = votes;
        has_moved = true;
      } else {
        fit.cameras[photo].pose = before;
      }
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
  std::deque<ControlPoints> pending_;  // strongest first
};

}  // namespace

std::vector<ControlPoints> sample_verified_pairs(const AlignmentProblem& problem) {
  std::vector<ControlPoints> pairs(problem.geometries.size());
  parallel_for(static_cast<int>(pairs.size()), [&](int i) {
    if (!problem.geometries[i].inliers.empty())
      pairs[i] = sample_inliers(problem.geometries[i], problem.priors);
  });
  std::erase_if(pairs, [](const ControlPoints& pair) { return pair.points.empty(); });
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
