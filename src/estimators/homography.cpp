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
#include <numeric>
#include <random>

#include "estimators/four_point.h"
#include "estimators/linear_solvers.h"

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
Model score(const Matrix3& homography, Points points, double squared_threshold) {
  Model model{homography, 0, 0};
  for (const Correspondence& point : points) {
    const double error = squared_error(homography, point);
    const double capped = std::min(squared_threshold, error);
    model.cost += capped / (capped + squared_threshold / 9);
    model.inliers += error < squared_threshold ? 1 : 0;
  }
  return model;
}

/// The similarity that gives one image's points a mean of zero and a variance of one, to condition the DLT.
Matrix3 hartley_normalisation(const std::vector<Correspondence>& points, Point Correspondence::* side) {
  const double weight = 1 / static_cast<double>(points.size());
  Point mean;
  for (const Correspondence& point : points) {
    mean = {mean.x + (point.*side).x * weight, mean.y + (point.*side).y * weight};
  }
  double variance = 0;
  for (const Correspondence& point : points) variance += squared_distance(point.*side, mean) * weight;
  const double scale = 1 / std::sqrt(variance);
  return {{scale, 0, -scale * mean.x, 0, scale, -scale * mean.y, 0, 0, 1}};
}

// Refits a homography to the points within the cutoff of it. Dividing each equation by its projective depth
// under the given homography turns the algebraic error into an approximate geometric one.
std::optional<Matrix3> weighted_dlt(const Matrix3& homography, Points points, double squared_cutoff) {
  std::vector<Correspondence> near;
  std::vector<double> weights;
  near.reserve(points.size());
  weights.reserve(points.size());
  for (const Correspondence& point : points) {
    const double error = squared_error(homography, point);
    if (!(error < squared_cutoff)) continue;
    const double depth = dot(homography.row(2), {point.a.x, point.a.y, 1});
    near.push_back(point);
    weights.push_back(1 / std::pow(depth * point.sigma * (1 + 4 * error / squared_cutoff), 2));
  }
  if (near.size() < 5) return std::nullopt;
  const Matrix3 from_a = hartley_normalisation(near, &Correspondence::a);
  const Matrix3 from_b = hartley_normalisation(near, &Correspondence::b);

  // A point gives the DLT rows (a, 0, -b.x a) and (0, a, -b.y a), so each 3 x 3 block of the normal matrix is
  // a weighted sum of the outer products of a with itself.
  std::array<std::array<double, 6>, 4> sums{};
  for (std::size_t i = 0; i < near.size(); ++i) {
    const Vector3 a = from_a * Vector3{near[i].a.x, near[i].a.y, 1};
    const Vector3 b = from_b * Vector3{near[i].b.x, near[i].b.y, 1};
    const std::array square{a.x * a.x, a.y * a.x, a.y * a.y, a.x, a.y, 1.0};
    const std::array factors{1.0, -b.x, -b.y, b.x * b.x + b.y * b.y};
    for (int block = 0; block < 4; ++block) {
      for (int k = 0; k < 6; ++k) sums[block][k] += weights[i] * factors[block] * square[k];
    }
  }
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
  return from_b.adjugate() * normalised * from_a;
}

// A model from four points is accurate only near them, so the cutoff starts wide and shrinks to the
// threshold.
Model optimise_locally(Model best, Points points, double squared_threshold) {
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

}  // namespace

std::optional<Homography> find_homography(Points points, double threshold) {
  const std::size_t count = points.size();
  if (count < 4) return std::nullopt;
  const double squared_threshold = threshold * threshold;
  std::vector<int> best_first(count);
  std::iota(best_first.begin(), best_first.end(), 0);
  std::ranges::stable_sort(best_first, {}, [&](int i) { return points[i].ambiguity; });

  std::minstd_rand random(1);
  Model best;
  Model best_sample;
  bool is_refined = true;
  int samples = 0;
  for (int needed = max_samples; samples < needed; ++samples) {
    // Every other sample comes from the least ambiguous points, which finds a model among many outliers.
    const std::size_t pool = samples % 2 == 0 ? count : std::min<std::size_t>(count, 12 + samples / 8);
    Quad a;
    Quad b;
    for (int i = 0; i < 4; ++i) {
      const Correspondence& point = points[best_first[random() % pool]];
      a[i] = {point.a.x, point.a.y, 1};
      b[i] = {point.b.x, point.b.y, 1};
    }
    const std::optional<Matrix3> homography = four_point_homography(a, b, 1);
    const Model sampled = homography ? score(*homography, points, squared_threshold) : Model();
    if (sampled.cost < best_sample.cost) {
      best_sample = sampled;
      is_refined = false;
    }
    if (is_refined || samples < unrefined_samples) continue;
    is_refined = true;
    const Model refined = optimise_locally(best_sample, points, squared_threshold);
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
