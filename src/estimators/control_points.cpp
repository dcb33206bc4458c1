#include "estimators/control_points.h"

#include <limits>
#include <numeric>

#include "base/median.h"
#include "estimators/flat_scene.h"
#include "estimators/homography.h"
#include "estimators/linear_solvers.h"
#include "pixmoor/features.h"

namespace pixmoor {
namespace {

constexpr double max_cell_weight = 4;
constexpr int cell_count = cells_across * cells_across;

double transfer_error(const Matrix3& similarity, const Correspondence& match) {
  return std::sqrt(squared_distance(transform(similarity, match.a).value(), match.b));
}

/// Removes the points that are far from the similarity transform of least median error (Rousseeuw, "Least
/// Median of Squares Regression", 1984). That model is rough, so the limit only catches gross outliers.
void remove_gross_outliers(std::vector<WeightedMatch>& points, double diagonal) {
  constexpr std::size_t min_points = 5;
  constexpr std::size_t max_tried = 24;
  if (points.size() < min_points) return;
  double least_median = std::numeric_limits<double>::infinity();
  Matrix3 best;
  std::vector<double> errors(points.size());
  const std::size_t step = points.size() / max_tried + 1;
  for (std::size_t i = 0; i < points.size(); i += step) {
    for (std::size_t j = 0; j < i; j += step) {
      if (points[i].match.a == points[j].match.a) continue;
      const Matrix3 similarity = fit_similarity(std::array{points[i].match, points[j].match});
      std::ranges::transform(points, errors.begin(), [&](const WeightedMatch& point) {
        return transfer_error(similarity, point.match);
      });
      const double median = median_of(errors);
      if (median >= least_median) continue;
      least_median = median;
      best = similarity;
    }
  }
  const double limit = std::max(0.1 * diagonal, 5 * least_median);
  std::erase_if(points,
                [&](const WeightedMatch& point) { return transfer_error(best, point.match) > limit; });
}

}  // namespace

int cell_of(const Camera& camera, Point pixel) {
  const auto along = [](double position, int size) {
    return std::clamp(static_cast<int>(position * cells_across / size), 0, cells_across - 1);
  };
  return along(pixel.y, camera.height) * cells_across + along(pixel.x, camera.width);
}

double error_px(const Camera& a, const Camera& b, const Correspondence& match) {
  const std::optional<Point> seen = b.project(a.ray(match.a));
  return seen ? std::sqrt(squared_distance(*seen, match.b)) : std::numeric_limits<double>::infinity();
}

double median_error(std::span<const Camera> cameras, const ControlPoints& pair) {
  std::vector<double> errors = errors_px(cameras[pair.a], cameras[pair.b], pair.points);
  return median_of(errors) / cameras[pair.b].diagonal();
}

Matrix3 relative_rotation(const Camera& a, const Camera& b, std::span<const WeightedMatch> points) {
  return nearest_rotation(ray_moments(a, b, points).correlation);
}

std::vector<int> spread_inliers(const TwoViewGeometry& geometry, const Camera& a, std::size_t count) {
  // A counting sort by each inlier's rank in its cell.
  std::array<int, cell_count> seen{};
  std::vector<std::pair<int, int>> ranked;
  ranked.reserve(geometry.inliers.size());
  for (const int i : geometry.inliers) {
    if (!std::ranges::binary_search(geometry.manual, i))
      ranked.emplace_back(seen[cell_of(a, geometry.matches[i].a)]++, i);
  }
  std::vector<std::size_t> places(std::ranges::max(seen) + 1);
  places[0] = geometry.manual.size();
  for (const auto& [rank, i] : ranked) ++places[rank + 1];
  std::partial_sum(places.begin(), places.end(), places.begin());
  std::vector<int> chosen = geometry.manual;
  chosen.resize(chosen.size() + std::min(count, ranked.size()));
  for (const auto& [rank, i] : ranked) {
    if (places[rank] < chosen.size()) chosen[places[rank]++] = i;
  }
  return chosen;
}

ControlPoints sample_inliers(const TwoViewGeometry& geometry, std::span<const Camera> cameras) {
  constexpr std::size_t sample_size = 48;
  ControlPoints pair{geometry.a, geometry.b, {}, geometry.strength()};
  pair.points.reserve(sample_size);
  for (const int i : spread_inliers(geometry, cameras[geometry.a], sample_size))
    pair.points.push_back({geometry.matches[i]});
  if (!geometry.manual.empty()) remove_gross_outliers(pair.points, cameras[geometry.b].diagonal());
  return pair;
}

ControlPoints reweight_matches(const TwoViewGeometry& geometry, std::span<const Camera> cameras,
                               double cutoff) {
  constexpr double ratio_fade_width = 0.2;
  const Camera& a = cameras[geometry.a];
  const Camera& b = cameras[geometry.b];
  const double cutoff_px = cutoff * b.diagonal();
  ControlPoints pair{geometry.a, geometry.b, {}};
  const std::vector<double> errors = errors_px(a, b, geometry.matches);
  pair.points.reserve(errors.size());
  std::vector<int> cells;
  cells.reserve(errors.size());
  std::array<double, cell_count> totals{};
  for (int i = 0; i < std::ssize(geometry.matches); ++i) {
    if (std::ranges::binary_search(geometry.manual, i)) continue;
    const Correspondence& match = geometry.matches[i];
    const double root_biweight = 1 - std::pow(errors[i] / cutoff_px, 2);
    const double distinctiveness = std::min(1.0, (MatchOptions().ratio - match.ambiguity) / ratio_fade_width);
    if (!(root_biweight > 0 && distinctiveness > 0)) continue;
    pair.points.push_back({match, root_biweight * root_biweight * distinctiveness});
    totals[cells.emplace_back(cell_of(a, match.a))] += pair.points.back().weight;
  }
  for (std::size_t i = 0; i < cells.size(); ++i)
    pair.points[i].weight *= std::min(1.0, max_cell_weight / totals[cells[i]]);
  for (const int i : geometry.manual) pair.points.push_back({geometry.matches[i], max_cell_weight});
  return pair;
}

}  // namespace pixmoor
