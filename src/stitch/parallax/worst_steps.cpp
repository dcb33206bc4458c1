#include "stitch/parallax/worst_steps.h"

#include "imgproc/geometry/shrink.h"
#include "stitch/parallax/seam_steps.h"

namespace pixmoor {

std::vector<SeamStep> find_worst_steps(const ViewSources& sources, std::span<const WarpMap> maps,
                                       std::span<const SeamPoint> points, const Canvas& grid,
                                       const Canvas& canvas, const Rect& window) {
  constexpr std::size_t most = 20;
  constexpr double least_working_pixels = 0.75;
  constexpr double least_cells_apart = 6;
  const std::vector<MeasuredStep> measured = measure_steps(sources, maps, points);
  const Point cell{1.0 * canvas.width / grid.width, 1.0 * canvas.height / grid.height};
  const double to_pixels = working_step(maps) / canvas.step.x;
  std::vector<SeamStep> steps;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (!measured[i].is_matched() && !measured[i].is_cut()) continue;
    const double length = visible_length(measured[i].shift, measured[i].weight);
    const SeamStep step{std::round(rescaled(points[i].cell.x, cell.x)) - window.x,
                        std::round(rescaled(points[i].cell.y, cell.y)) - window.y,
                        std::round(100 * length * to_pixels) / 100};
    if (length >= least_working_pixels && step.x >= 0 && step.y >= 0 && step.x < window.width &&
        step.y < window.height)
      steps.push_back(step);
  }
  std::ranges::stable_sort(steps, std::greater(), &SeamStep::step_px);
  std::vector<SeamStep> worst;
  for (const SeamStep& step : steps) {
    const auto is_near = [&](const SeamStep& other) {
      return std::hypot(other.x - step.x, other.y - step.y) < least_cells_apart * cell.x;
    };
    if (worst.size() < most && std::ranges::none_of(worst, is_near)) worst.push_back(step);
  }
  return worst;
}

}  // namespace pixmoor
