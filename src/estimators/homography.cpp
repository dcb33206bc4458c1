// Robust homography estimation by locally optimised RANSAC (Fischler and Bolles, "Random Sample Consensus",
// CACM 1981; Chum, Matas and Kittler, "Locally Optimized RANSAC", DAGM 2003).
// Models are ranked by a truncated Geman-McClure loss instead of by their number of inliers:
//   cost(H) = sum of e / (e + t^2 / 9),  where e = min(|H a - b|^2, t^2) and t is the threshold.
// Every other sample is drawn from a growing pool of the most distinctive matches, in the manner of PROSAC
// (Chum and Matas, CVPR 2005). Local optimisation is a reweighted, normalised direct linear transform (DLT;
// Hartley and Zisserman, "Multiple View Geometry in Computer Vision", chapter 4) with h33 fixed at 1.
#include "estimators/homography.h"

#include <algorithm>
#include <limits>
#include <random>

#include "estimators/four_point.h"
#include "estimators/linear_solvers.h"
#include "estimators/transfer_errors.h"

namespace pixmoor {
namespace {

using Points = std::span<const Correspondence>;

constexpr int max_samples = 4000;
// Local optimisation waits for this many samples: it costs as much as dozens of them, and the first few are
// soon beaten.
constexpr int unrefined_samples = 11;
constexpr double failure_probability = 1e-3;
constexpr double infinity = std::numeric_limits<double>::infinity();

double squared_error(const Matrix3& homography, const Correspondence& point) {
  const std::optional<Point> mapped = transform(homography, point.a);
  return mapped ? squared_distance(*mapped, point.b) : infinity;
}

struct Model {
  Matrix3 homography;
  double cost = infinity;
  int inliers = 0;
};

// The loss saturates well inside the threshold, so that a tight fit to one surface beats a loose fit to two.
Model score(const Matrix3& homography, const MatchColumns& points, double squared_threshold) {
  const auto [cost, inliers] = transfer_cost(homography, points, squared_threshold);
  return {homography, cost, inliers};
}

// Refits a homography to the points within the cutoff of it.
std::optional<Matrix3> weighted_dlt(const Matrix3& homography, const MatchColumns& points,
                                    double squared_cutoff) {
  const DltSums dlt = dlt_sums(homography, points, squared_cutoff);
  if (dlt.count < 5) return std::nullopt;
  const auto& sums = dlt.blocks;
  const auto entry = [&](int row, int column) {
    const int larger = std::max(row % 3, column % 3);
    const int within = larger * (larger + 1) / 2 + std::min(row % 3, column % 3);
    return row >= 6 ? sums[1 + column / 3][within] : row / 3 == column / 3 ? sums[0][within] : 0;
  };
  NormalEquations equations(8);
  for (int i = 0; i < 8; ++i) {
    for (int k = 0; k <= i; ++k) equations.at(i, k) = entry(i, k);
    equations.rhs[i] = -entry(8, i);  // the ninth unknown is 1
  }
  const auto solution = equations.solve();
  if (!solution) return std::nullopt;
  Matrix3 normalised;
  std::ranges::copy(*solution, normalised.values.begin());
  return dlt.from_b.adjugate() * normalised * dlt.from_a;
}

// A model from four points is accurate only near them, so the cutoff starts wide and shrinks to the
// threshold.
Model optimise_locally(Model best, const MatchColumns& points, double squared_threshold) {
  Matrix3 homography = best.homography;
  for (const double threshold_factor : {9.0, 4.0, 1.0, 1.0}) {
    const std::optional<Matrix3> fitted =
        weighted_dlt(homography, points, squared_threshold * threshold_factor);
    if (!fitted) break;
    homography = *fitted;
    const Model model = score(homography, points, squared_threshold);
    if (model.cost < best.cost) best = model;
  }
  return best;
}

/// RANSAC's stopping rule: how many samples make it unlikely that every one of them held an outlier.
int samples_needed(int inliers, std::size_t count) {
  constexpr int min_samples = 20;
  const double all_inlier_probability = std::pow(inliers / static_cast<double>(count), 4);
  const double needed =
      std::log(failure_probability) / std::log1p(-std::clamp(all_inlier_probability, 1e-9, 0.999));
  return static_cast<int>(std::clamp<double>(needed, min_samples, max_samples));
}

/// Draws minimal samples. Every other one comes from the least ambiguous points, which finds a model among
/// many outliers.
class Sampler {
 public:
  explicit Sampler(Points points) {
    std::vector<std::pair<double, int>> best_first;
    best_first.reserve(points.size());
    for (int i = 0; i < std::ssize(points); ++i) best_first.emplace_back(points[i].ambiguity, i);
    std::ranges::sort(best_first);
    points_.reserve(points.size());
    for (const auto& [ambiguity, i] : best_first) points_.push_back({points[i].a, points[i].b});
  }

  std::optional<Matrix3> homography_of(int sample) const {
    const auto count = static_cast<std::uint32_t>(points_.size());
    const std::uint32_t pool = sample % 2 == 0 ? count : std::min<std::uint32_t>(count, 12 + sample / 8);
    std::array<const Pair*, 4> drawn{};
    for (int i = 0; i < 4; ++i) drawn[i] = &points_[draws_[sample][i] % pool];
    // Most samples of a false pair fail four_point_homography's test. This form of it has no branches.
    const auto product = [&](int i, int j, int k) {
      return area((*drawn[i])[0], (*drawn[j])[0], (*drawn[k])[0]) *
             area((*drawn[i])[1], (*drawn[j])[1], (*drawn[k])[1]);
    };
    if (std::min(std::min(product(3, 1, 2), product(3, 0, 2)), std::min(product(3, 0, 1), product(0, 1, 2))) <
        0.5)
      return std::nullopt;
    std::array<Quad, 2> quads;
    for (int i = 0; i < 8; ++i) quads[i / 4][i % 4] = {(*drawn[i % 4])[i / 4].x, (*drawn[i % 4])[i / 4].y, 1};
    return four_point_homography(quads[0], quads[1], 1);
  }

 private:
  using Pair = std::array<Point, 2>;
  using Draws = std::vector<std::array<std::uint32_t, 4>>;

  static double area(Point o, Point p, Point q) {
    return (p.x - o.x) * (q.y - o.y) - (p.y - o.y) * (q.x - o.x);
  }

  static const Draws& seeded_draws() {
    static const Draws draws = [] {
      std::minstd_rand random(1);
      Draws all(max_samples);
      for (auto& sample : all)
        std::ranges::generate(sample, [&] { return static_cast<std::uint32_t>(random()); });
      return all;
    }();
    return draws;
  }

  const Draws& draws_ = seeded_draws();
  std::vector<Pair> points_;  // the least ambiguous first
};

}  // namespace

std::optional<Homography> find_homography(Points points, double threshold) {
  const std::size_t count = points.size();
  if (count < 4) return std::nullopt;
  const double squared_threshold = threshold * threshold;
  const Sampler sampler(points);
  const MatchColumns columns(points);
  Model best;
  Model best_sample;
  bool is_refined = true;
  int samples = 0;
  for (int needed = max_samples; samples < needed; ++samples) {
    if (const std::optional<Matrix3> homography = sampler.homography_of(samples)) {
      const Model sampled = score(*homography, columns, squared_threshold);
      if (sampled.cost < best_sample.cost) {
        best_sample = sampled;
        is_refined = false;
      }
    }
    if (is_refined || samples < unrefined_samples) continue;
    is_refined = true;
    const Model refined = optimise_locally(best_sample, columns, squared_threshold);
    if (refined.cost >= best.cost) continue;
    best = refined;
    needed = samples_needed(best.inliers, count);
  }
  if (best.inliers < 4) return std::nullopt;
  return Homography{best.homography, inliers_of(best.homography, points, threshold), samples};
}

std::vector<int> inliers_of(const Matrix3& a_to_b, Points points, double threshold) {
  std::vector<int> inliers;
  for (int i = 0; i < std::ssize(points); ++i) {
    if (squared_error(a_to_b, points[i]) < threshold * threshold) inliers.push_back(i);
  }
  return inliers;
}

}  // namespace pixmoor
