#include "geometry/alignment.h"

#include <limits>
#include <numeric>
#include <tuple>

#include "geometry/bundle_adjustment.h"
#include "geometry/initial_cameras.h"
#include "geometry/levelling.h"
#include "geometry/ties.h"
#include "runtime/parallel.h"

namespace pixmoor {
namespace {

// Errors of a whole link, in diagonals: one that agrees with the cameras, and one that closing a loop may
// mend.
constexpr double agreeing_error = 0.015;
constexpr double mendable_error = 1.5;
constexpr int max_failed_closures = 4;
// Photos that look alike share a focal length, unless separate ones cut the cost by this factor, as zooming
// does.
constexpr double zoom_evidence = 2;
constexpr int max_weighings = 6;
constexpr double resting_turn = radians(0.02);

/// The median error, in diagonals.
double error_of(const std::vector<Camera>& cameras, const Ties& ties) {
  std::vector<double> errors;
  for (const Tie& tie : ties.points) errors.push_back(error_px(cameras[ties.a], cameras[ties.b], tie.match));
  const auto median = errors.begin() + std::ssize(errors) / 2;
  std::ranges::nth_element(errors, median);
  return *median / cameras[ties.b].diagonal();
}

/// For each photo, the first with the same size and hint, which probably came through the same lens.
std::vector<int> lens_of_each(const std::vector<Camera>& hinted) {
  const auto lens = [](const Camera& camera) {
    return std::tuple(std::max(camera.width, camera.height), std::min(camera.width, camera.height),
                      camera.focal);
  };
  std::vector<int> first;
  first.reserve(hinted.size());
  for (const Camera& camera : hinted) {
    first.push_back(static_cast<int>(std::ranges::find(hinted, lens(camera), lens) - hinted.begin()));
  }
  return first;
}

/// Lets each photo have its own focal length.
BundleOptions options_for(const std::vector<Camera>& hinted) {
  BundleOptions options;
  options.distortion_of = lens_of_each(hinted);
  options.focal_of.resize(hinted.size());
  std::iota(options.focal_of.begin(), options.focal_of.end(), 0);
  for (const Camera& camera : hinted) options.focal_hints.push_back(camera.focal);
  return options;
}

/// Cameras that are right to a few pixels, from a sample of each verified link. It starts from a spanning
/// tree and trusts further links only as they prove to fit.
class RoughAlignment {
 public:
  RoughAlignment(const std::vector<Camera>& hinted, std::span<const Link> links)
      : options_(options_for(hinted)) {
    options_.prior_strength /= 2;  // far from the answer, the cost falls slowly
    options_.outlier_sigmas = 16;
    options_.tolerance = 1e-3;
    const std::vector<int> tree = spanning_tree(static_cast<int>(hinted.size()), links, 0);
    for (const int i : tree) trusted_.push_back(sample_inliers(links[i], hinted));
    std::vector<int> others;
    for (int i = 0; i < std::ssize(links); ++i) {
      if (!links[i].inliers.empty() && std::ranges::find(tree, i) == tree.end()) others.push_back(i);
    }
    std::ranges::stable_sort(others, std::greater(), [&](int i) { return links[i].inliers.size(); });
    for (const int i : others) doubtful_.push_back(sample_inliers(links[i], hinted));

    cameras = initial_cameras(hinted, trusted_);
    adjust_bundle(cameras, trusted_, options_);
    trust_agreeing_links();
    close_loops();
  }

  std::vector<Camera> cameras;

 private:
  void trust_agreeing_links() {
    while (true) {
      const auto agreeing = std::ranges::stable_partition(
          doubtful_, [&](const Ties& ties) { return error_of(cameras, ties) > agreeing_error; });
      if (agreeing.empty()) return;
      trusted_.insert(trusted_.end(), agreeing.begin(), agreeing.end());
      doubtful_.erase(agreeing.begin(), agreeing.end());
      adjust_bundle(cameras, trusted_, options_);
    }
  }

  // A link that disagrees is either false, or closes a loop along which errors added up. Only in the second
  // case can the cameras satisfy it at little cost to the others.
  void close_loops() {
    BundleOptions trusting_all = options_;
    trusting_all.outlier_sigmas = 1e4;
    for (int failures = 0; !doubtful_.empty() && failures < max_failed_closures;) {
      const Ties candidate = std::move(doubtful_.front());
      doubtful_.erase(doubtful_.begin());
      if (error_of(cameras, candidate) > mendable_error) continue;
      std::vector<Ties> extended = trusted_;
      extended.push_back(candidate);
      std::vector<Camera> closed = cameras;
      adjust_bundle(closed, extended, trusting_all);
      const auto survives = [&](const Ties& ties) {
        return error_of(closed, ties) < 2 * error_of(cameras, ties) + agreeing_error / 6;
      };
      if (error_of(closed, candidate) < agreeing_error && std::ranges::all_of(trusted_, survives)) {
        cameras = std::move(closed);
        trusted_ = std::move(extended);
        trust_agreeing_links();
      } else {
        ++failures;
      }
    }
  }

  BundleOptions options_;
  std::vector<Ties> trusted_;
  std::vector<Ties> doubtful_;  // strongest first
};

std::vector<Ties> weigh_all_matches(std::span<const Link> links, const std::vector<Camera>& cameras) {
  std::vector<Ties> all(links.size());
  parallel_for(static_cast<int>(links.size()), [&](int i) { all[i] = weigh_matches(links[i], cameras); });
  std::erase_if(all, [](const Ties& ties) { return ties.points.empty(); });
  return all;
}

/// The weighted mean over all ties of `term(error in pixels, sigma)`.
template <class Term>
double mean_over(std::span<const Ties> all, const std::vector<Camera>& cameras, const Term& term) {
  double sum = 0;
  double total = std::numeric_limits<double>::min();
  for (const Ties& ties : all) {
    for (const Tie& tie : ties.points) {
      sum += tie.weight * term(error_px(cameras[ties.a], cameras[ties.b], tie.match), tie.match.sigma);
      total += tie.weight;
    }
  }
  return sum / total;
}

// Parallax can make errors far larger than the keypoints' own. A loss narrower than the errors would have
// many minima.
double outlier_sigmas_for(std::span<const Ties> ties, const std::vector<Camera>& cameras) {
  return std::max(2.0, 2 * mean_over(ties, cameras, [](double error, double sigma) {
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

/// In radians, for small turns.
double largest_turn(const std::vector<Camera>& before, const std::vector<Camera>& after) {
  double largest = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const Vector3 turn = cross(before[i].axis(), after[i].axis());
    largest = std::max(largest, std::sqrt(dot(turn, turn)));
  }
  return largest;
}

/// Of the verified inliers of the links that the cameras agree with.
double rms_px(std::span<const Link> links, const std::vector<Camera>& cameras) {
  std::vector<Ties> agreeing;
  for (const Link& link : links) {
    Ties ties{link.a, link.b, {}};
    for (const int inlier : link.inliers) ties.points.push_back({link.matches[inlier]});
    if (!ties.points.empty() && error_of(cameras, ties) < 4 * agreeing_error) {
      agreeing.push_back(std::move(ties));
    }
  }
  const double cap = cameras.front().diagonal();
  return std::sqrt(
      mean_over(agreeing, cameras, [&](double error, double) { return std::pow(std::min(error, cap), 2); }));
}

}  // namespace

Alignment align_cameras(const std::vector<Camera>& hinted, std::span<const Link> links) {
  std::vector<Camera> cameras = RoughAlignment(hinted, links).cameras;

  BundleOptions options = options_for(hinted);
  std::vector<Ties> ties = weigh_all_matches(links, cameras);
  options.outlier_sigmas = outlier_sigmas_for(ties, cameras);
  options.tolerance = 1e-3;
  BundleOptions one_focal_a_lens = options;
  one_focal_a_lens.focal_of = options.distortion_of;
  std::vector<Camera> shared = with_mean_focals(cameras, options.distortion_of);
  if (adjust_bundle(shared, ties, one_focal_a_lens) < zoom_evidence * adjust_bundle(cameras, ties, options)) {
    cameras = std::move(shared);
    options = std::move(one_focal_a_lens);
  }

  // Weighing until the cameras rest leaves no trace of the rough ones, and so none of RANSAC's luck.
  options.tolerance = 1e-7;
  for (int round = 0; round < max_weighings; ++round) {
    ties = weigh_all_matches(links, cameras);
    options.outlier_sigmas = outlier_sigmas_for(ties, cameras);
    const std::vector<Camera> before = cameras;
    adjust_bundle(cameras, ties, options);
    if (largest_turn(before, cameras) < resting_turn) break;
  }

  const double rms = rms_px(links, cameras);
  level(cameras);
  return {std::move(cameras), rms};
}

}  // namespace pixmoor
