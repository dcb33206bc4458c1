// Rays from the middle each find the steepest fall after which all stays dark. RANSAC fits a circle to those
// points, which passes over flare and dark parts of the scene, and least squares refines it (Kasa, "A Circle
// Fitting Procedure and its Error Analysis", 1976).
#include "stitch/views/image_circle.h"

#include <random>

#include "base/median.h"
#include "estimators/linear_solvers.h"

namespace pixmoor {
namespace {

using Grey = Raster<std::uint8_t>;

constexpr int ray_count = 240;
constexpr int min_points = 12;
// Added to levels before they are divided, so that noise in black makes no contrast.
constexpr double dark_level = 6;

Point middle_of(const Rect& region) {
  return {region.x + (region.width - 1) / 2.0, region.y + (region.height - 1) / 2.0};
}

Point along_ray(Point centre, int ray, double radius) {
  const double angle = 2 * pi * (ray + 0.5) / ray_count;
  return {centre.x + radius * std::cos(angle), centre.y + radius * std::sin(angle)};
}

/// Interpolates bilinearly, inside the region only.
std::optional<double> level_at(const Grey& grey, const Rect& region, Point at) {
  const int x = static_cast<int>(std::floor(at.x));
  const int y = static_cast<int>(std::floor(at.y));
  if (!region.holds(x, y) || !region.holds(x + 1, y + 1)) return std::nullopt;
  const auto in_row = [&](int row) {
    return std::lerp<double, double, double>(grey.at(x, row), grey.at(x + 1, row), at.x - x);
  };
  return std::lerp(in_row(y), in_row(y + 1), at.y - y);
}

std::optional<Point> find_edge(const Grey& grey, const Rect& region, int ray) {
  const Point middle = middle_of(region);
  const int side = std::min(region.width, region.height);
  const int first = side / 4;
  std::vector<double> levels;
  while (const auto level =
             level_at(grey, region, along_ray(middle, ray, first + static_cast<double>(levels.size()))))
    levels.push_back(*level);
  const int span = std::max(3, side / 80);
  double brightest_beyond = 0;
  double best_ratio = 1.6;
  int best = -1;
  for (int i = static_cast<int>(levels.size()) - 1; i >= span; --i) {
    brightest_beyond = std::max(brightest_beyond, levels[i]);
    const double ratio = (levels[i - span] + dark_level) / (brightest_beyond + dark_level);
    if (ratio <= best_ratio || i + 2 >= std::ssize(levels)) continue;
    best_ratio = ratio;
    best = i;
  }
  if (best < 0) return std::nullopt;
  const double half = (levels[best] + levels[best - span]) / 2;
  while (levels[best - 1] < half) --best;
  return along_ray(middle, ray, first + best - (half - levels[best]) / (levels[best - 1] - levels[best]));
}

std::optional<ImageCircle> fit_circle(std::span<const Point> points) {
  NormalEquations equations(3);
  for (const Point point : points) {
    const std::array row{2 * point.x, 2 * point.y, 1.0};
    for (int i = 0; i < 3; ++i) {
      equations.rhs[i] += row[i] * squared_distance(point, {});
      for (int k = 0; k <= i; ++k) equations.at(i, k) += row[i] * row[k];
    }
  }
  const std::optional<std::vector<double>> solution = equations.solve();
  if (!solution) return std::nullopt;
  const Point centre{(*solution)[0], (*solution)[1]};
  return ImageCircle{centre, std::sqrt((*solution)[2] + squared_distance(centre, {}))};
}

/// In radii.
double distance_from(const ImageCircle& circle, Point point) {
  return std::abs(std::sqrt(squared_distance(point, circle.centre)) / circle.radius - 1);
}

std::vector<Point> points_on(const ImageCircle& circle, std::span<const Point> points, double tolerance) {
  std::vector<Point> near;
  std::ranges::copy_if(points, std::back_inserter(near),
                       [&](Point point) { return distance_from(circle, point) < tolerance; });
  return near;
}

bool suits_region(const ImageCircle& circle, const Rect& region) {
  const double side = std::min(region.width, region.height);
  return circle.radius > 0.3 * side && circle.radius < 0.5 * std::hypot(region.width, region.height) &&
         std::sqrt(squared_distance(circle.centre, middle_of(region))) < 0.15 * side;
}

/// Whether the edge was seen along much of the circle's length inside the region and on three sides, and
/// little of the picture reaches past it.
bool is_well_seen(const ImageCircle& circle, std::span<const Point> edge, std::span<const Point> all,
                  const Rect& region) {
  const auto is_outside = [&](Point point) {
    return std::sqrt(squared_distance(point, circle.centre)) > 1.05 * circle.radius;
  };
  if (4 * std::ranges::count_if(all, is_outside) > std::ssize(edge)) return false;
  int visible = 0;
  for (int ray = 0; ray < ray_count; ++ray) {
    const Point beyond = along_ray(circle.centre, ray, 1.02 * circle.radius);
    visible +=
        region.holds(static_cast<int>(std::floor(beyond.x)), static_cast<int>(std::floor(beyond.y))) ? 1 : 0;
  }
  std::array<int, 4> by_quadrant{};
  for (const Point point : edge)
    ++by_quadrant.at((point.x > circle.centre.x ? 1 : 0) + (point.y > circle.centre.y ? 2 : 0));
  return std::ssize(edge) >= std::max(min_points, visible * 4 / 10) &&
         std::ranges::count_if(by_quadrant, [](int count) { return count >= 2; }) >= 3;
}

// The rim ends where a step inwards no longer changes the brightness in the same way all round.
double radius_inside_rim(const Grey& grey, const Rect& region, const ImageCircle& circle) {
  constexpr double step = 0.005;  // of the radius
  constexpr double least_change = 0.035;
  double share = 1;
  for (int i = 0; i < 12; ++i, share -= step) {
    std::vector<double> changes;
    for (int ray = 0; ray < ray_count; ++ray) {
      const auto outer = level_at(grey, region, along_ray(circle.centre, ray, share * circle.radius));
      const auto inner =
          level_at(grey, region, along_ray(circle.centre, ray, (share - step) * circle.radius));
      if (outer && inner) changes.push_back(std::log((*inner + dark_level) / (*outer + dark_level)));
    }
    if (i > 0 && !changes.empty() && std::abs(median_of(changes)) < least_change) break;
  }
  return share * circle.radius;
}

}  // namespace

bool has_dark_corners(const Grey& grey, const Rect& region) {
  if (std::min(region.width, region.height) < 32) return false;
  const auto mean_of = [&](const Rect& part) {
    double sum = 0;
    for (int y = part.y; y < part.y + part.height; ++y) {
      for (int x = part.x; x < part.x + part.width; ++x) sum += grey.at(x, y);
    }
    return sum / static_cast<double>(part.area());
  };
  const double inside = mean_of(region.grown(-std::min(region.width, region.height) / 6));
  int dark = 0;
  for (const int x : {region.x, region.x + region.width - 2}) {
    for (const int y : {region.y, region.y + region.height - 2})
      dark += mean_of({x, y, 2, 2}) < 0.5 * inside ? 1 : 0;
  }
  return dark >= 2;
}

std::optional<ImageCircle> find_image_circle(const Grey& grey, const Rect& region) {
  std::vector<Point> points;
  for (int ray = 0; ray < ray_count; ++ray) {
    if (const std::optional<Point> edge = find_edge(grey, region, ray)) points.push_back(*edge);
  }
  // A soft rim seems to lie further out where the scene is bright.
  constexpr double widest_rim = 0.025;
  std::optional<ImageCircle> circle;
  double best_support = 0;
  std::minstd_rand random(1);
  for (int sample = 0; sample < 300 && std::ssize(points) >= min_points; ++sample) {
    const auto any = [&] { return points[random() % points.size()]; };
    const std::optional<ImageCircle> sampled = fit_circle(std::array{any(), any(), any()});
    if (!sampled || !suits_region(*sampled, region)) continue;
    double support = 0;
    for (const Point point : points)
      support += std::max(0.0, 1 - distance_from(*sampled, point) / widest_rim);
    if (support <= best_support) continue;
    best_support = support;
    circle = sampled;
  }
  std::vector<Point> edge;
  for (int round = 0; round < 4 && circle; ++round) {
    std::vector<double> distances{0};
    for (const Point point : points_on(*circle, points, widest_rim))
      distances.push_back(distance_from(*circle, point));
    edge = points_on(*circle, points, std::clamp(4 * median_of(distances), 0.003, widest_rim));
    circle = fit_circle(edge);
  }
  if (!circle || !suits_region(*circle, region) || !is_well_seen(*circle, edge, points, region))
    return std::nullopt;
  return ImageCircle{circle->centre, radius_inside_rim(grey, region, *circle)};
}

}  // namespace pixmoor
