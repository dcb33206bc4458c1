#include "geometry/alignment.h"

#include <limits>
#include <numeric>
#include <tuple>

#include "geometry/bundle_adjustment.h"
#include "geometry/initial_cameras.h"
#include "geometry/levelling.h"

namespace pixmoor {
namespace {

// Errors of a whole link, in diagonals: one that agrees with the cameras, and one that closing a loop may
// mend.
constexpr double agreeing_error = 0.02;
constexpr double mendable_error = 0.6;
constexpr int max_failed_closures = 4;
// Photos that look alike share a focal length, unless separate ones cut the cost by this factor, as zooming
// does.
constexpr double zoom_evidence = 1.5;
// A match that the homography missed joins if the cameras put it within this many sigmas.
constexpr double regained_sigmas = 4;

double error_px(const std::vector<Camera>& cameras, const Link& link, const Correspondence& point) {
  const std::optional<Point> seen = cameras[link.b].project(cameras[link.a].ray(point.a));
  return seen ? std::sqrt(squared_distance(*seen, point.b)) : std::numeric_limits<double>::infinity();
}

double link_error(const std::vector<Camera>& cameras, const Link& link) {
  constexpr std::size_t sampled = 31;
  std::vector<double> errors;
  for (std::size_t i = 0; i < std::min(sampled, link.inliers.size()); ++i) {
    errors.push_back(error_px(cameras, link, link.inliers[i]));
  }
  const auto median = errors.begin() + std::ssize(errors) / 2;
  std::ranges::nth_element(errors, median);
  return *median / cameras[link.b].diagonal();
}

/// For each photo, the first with the same size and hint, which probably came through the same lens.
std::vector<int> lens_of_each(const std::vector<Camera>& hinted) {
  const auto lens = [](const Camera& camera) {
    return std::tuple(std::max(camera.width, camera.height), std::min(camera.width, camera.height),
                      camera.focal);
  };
  std::vector<int> first;
  first.reserve(hinted.size());
  for (const Camera& camera : hinted)
    first.push_back(static_cast<int>(std::ranges::find(hinted, lens(camera), lens) - hinted.begin()));
  return first;
}

class Aligner {
 public:
  Aligner(const std::vector<Camera>& hinted, std::vector<Link> links) : links_(std::move(links)) {
    const int count = static_cast<int>(hinted.size());
    const std::vector<int> tree = spanning_tree(count, links_, 0);
    for (const int i : tree) trusted_.push_back(&links_[i]);
    for (Link& link : links_) {
      if (std::ranges::find(trusted_, &link) == trusted_.end()) doubtful_.push_back(&link);
    }
    std::ranges::stable_sort(doubtful_, std::greater(),
                             [](const Link* link) { return link->inliers.size(); });
    cameras_ = initial_cameras(hinted, trusted_);

    options_.distortion_of = lens_of_each(hinted);
    options_.focal_of.resize(count);
    std::iota(options_.focal_of.begin(), options_.focal_of.end(), 0);
    for (int i = 0; i < count; ++i) {
      options_.focal_prior.push_back(hinted[i].focal > 0 ? hinted[i].focal : hinted[i].diagonal());
    }
  }

  Alignment run() && {
    adjust_roughly(cameras_, trusted_, 8);
    trust_agreeing_links();
    close_loops();
    regain_matches();
    adjust_finely();
    const double rms = rms_px();
    level(cameras_);
    return {std::move(cameras_), rms};
  }

 private:
  void adjust_roughly(std::vector<Camera>& cameras, std::span<const Link* const> links,
                      double outlier_sigmas) const {
    BundleOptions rough = options_;
    rough.outlier_sigmas = outlier_sigmas;
    rough.points_per_link = 48;
    rough.tolerance = 1e-3;
    adjust_bundle(cameras, links, rough);
  }

  static bool agrees(const std::vector<Camera>& cameras, const Link* link) {
    return link_error(cameras, *link) < agreeing_error;
  }

  void trust_agreeing_links() {
    while (true) {
      const auto agreeing =
          std::ranges::stable_partition(doubtful_, [&](const Link* link) { return !agrees(cameras_, link); });
      if (agreeing.empty()) return;
      trusted_.insert(trusted_.end(), agreeing.begin(), agreeing.end());
      doubtful_.erase(agreeing.begin(), agreeing.end());
      adjust_roughly(cameras_, trusted_, 8);
    }
  }

  // A link that disagrees is either false, or closes a loop along which errors added up. Only in the second
  // case can the cameras satisfy it at little cost to the others.
  void close_loops() {
    for (int failures = 0; !doubtful_.empty() && failures < max_failed_closures;) {
      const Link* link = doubtful_.front();
      doubtful_.erase(doubtful_.begin());
      if (link_error(cameras_, *link) > mendable_error) continue;
      std::vector<const Link*> links = trusted_;
      links.push_back(link);
      std::vector<Camera> cameras = cameras_;
      constexpr double no_outliers = 1e4;
      adjust_roughly(cameras, links, no_outliers);
      const auto survives = [&](const Link* other) {
        return link_error(cameras, *other) < 2 * link_error(cameras_, *other) + agreeing_error / 8;
      };
      if (agrees(cameras, link) && std::ranges::all_of(trusted_, survives)) {
        cameras_ = std::move(cameras);
        trusted_ = std::move(links);
        trust_agreeing_links();
      } else {
        ++failures;
      }
    }
  }

  // A homography cannot follow lens distortion, so it misses true matches, most of all near the corners.
  void regain_matches() {
    for (Link& link : links_) {
      std::vector<Correspondence> inliers;
      auto known = link.inliers.begin();
      for (const Correspondence& match : link.matches) {
        const bool is_known = known != link.inliers.end() && *known == match;
        if (is_known) ++known;
        if (is_known || error_px(cameras_, link, match) < regained_sigmas * match.sigma)
          inliers.push_back(match);
      }
      link.inliers = std::move(inliers);
    }
  }

  void adjust_finely() {
    const std::vector<int>& lens_of = options_.distortion_of;
    std::vector<Camera> shared = cameras_;
    for (std::size_t i = 0; i < shared.size(); ++i) {
      double sum = 0;
      for (std::size_t k = 0; k < shared.size(); ++k) sum += lens_of[k] == lens_of[i] ? cameras_[k].focal : 0;
      shared[i].focal = sum / static_cast<double>(std::ranges::count(lens_of, lens_of[i]));
    }
    BundleOptions one_focal_a_lens = options_;
    one_focal_a_lens.focal_of = lens_of;
    const double shared_cost = adjust_bundle(shared, trusted_, one_focal_a_lens);

    // The verdict needs little precision, and mostly goes to the shared focal length.
    BundleOptions trial = options_;
    trial.tolerance = 1e-2;
    if (adjust_bundle(cameras_, trusted_, trial) * zoom_evidence < shared_cost) {
      adjust_bundle(cameras_, trusted_, options_);
    } else {
      cameras_ = std::move(shared);
    }
  }

  double rms_px() const {
    double sum = 0;
    std::size_t count = 0;
    for (const Link* link : trusted_) {
      for (const Correspondence& point : link->inliers) {
        sum += std::pow(std::min(error_px(cameras_, *link, point), cameras_[link->b].diagonal()), 2);
      }
      count += link->inliers.size();
    }
    return std::sqrt(sum / static_cast<double>(count));
  }

  std::vector<Link> links_;
  std::vector<const Link*> trusted_;
  std::vector<const Link*> doubtful_;  // strongest first
  std::vector<Camera> cameras_;
  BundleOptions options_;
};

}  // namespace

Alignment align_cameras(const std::vector<Camera>& hinted, std::vector<Link> links) {
  return Aligner(hinted, std::move(links)).run();
}

}  // namespace pixmoor
