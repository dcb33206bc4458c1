#include "stitch/parallax/worst_steps.h"

#include "stitch/parallax/seam_steps.h"

namespace pixmoor {

std::vector<SceneStep> find_worst_steps(const ViewSources& sources, std::span<const WarpMap> maps,
                                        std::span<const SeamPoint> points, const Canvas& grid) {
  constexpr std::size_t most = 200;
  constexpr double least_working_pixels = 0.75;
  constexpr double least_cells_apart = 6;
  const std::vector<MeasuredStep> measured = measure_steps(sources, maps, points);
  std::vector<std::pair<double, Point>> steps;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (!measured[i].is_matched() && !measured[i].is_cut()) continue;
    const double length = visible_length(measured[i].shift, measured[i].weight);
    if (length >= least_working_pixels) steps.emplace_back(length, points[i].cell);
  }
  std::ranges::stable_sort(steps, std::greater(), &std::pair<double, Point>::first);
  std::vector<Point> cells;
  std::vector<SceneStep> worst;
  for (const auto& step : steps) {
    const auto is_near = [&](Point other) {
      return std::sqrt(squared_distance(other, step.second)) < least_cells_apart;
    };
    if (worst.size() == most || std::ranges::any_of(cells, is_near)) continue;
    const Point cell = cells.emplace_back(step.second);
    worst.push_back({grid.orientation * grid.direction(cell.x, cell.y), step.first * working_step(maps)});
  }
  return worst;
}

std::vector<SeamStep> steps_within(std::span<const SceneStep> steps, const Canvas& canvas,
                                   const Rect& window) {
  constexpr std::size_t most = 20;
  std::vector<SeamStep> within;
  for (const auto& [direction, angle] : steps) {
    const Point pixel = canvas.find(canvas.orientation.transposed() * direction).value_or(Point{-1, -1});
    const SeamStep step{std::round(pixel.x) - window.x, std::round(pixel.y) - window.y,
                        std::round(100 * angle / canvas.step.x) / 100};
    if (within.size() < most && step.x >= 0 && step.y >= 0 && step.x < window.width && step.y < window.height)
      within.push_back(step);
  }
  return within;
}

}  // namespace pixmoor
