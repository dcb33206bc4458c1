#include "camera/warp_map.h"

#include "camera/displacement.shared.h"

namespace pixmoor {

Point offset_at(const DisplacementGrid& grid, const Camera& camera, Point pixel) {
  if (grid.cells.empty()) return {};
  const int columns = grid.width;
  const auto cell = kernels::displacement_cell(columns, grid.height, (pixel.x + 0.5) / camera.width,
                                               (pixel.y + 0.5) / camera.height);
  const Point* node = &grid.cells[static_cast<std::size_t>(cell.x)];
  return {kernels::bilinear(cell, node[0].x, node[1].x, node[columns].x, node[columns + 1].x),
          kernels::bilinear(cell, node[0].y, node[1].y, node[columns].y, node[columns + 1].y)};
}

std::vector<WarpMap> with_warps(std::span<const WarpMap> maps, std::span<const DisplacementGrid> warps) {
  std::vector<WarpMap> bent(maps.begin(), maps.end());
  for (std::size_t i = 0; i < warps.size(); ++i) {
    if (!bent[i].is_displaced()) bent[i].displacement = warps[i];
  }
  return bent;
}

Point WarpMap::displaced(Point pixel) const {
  const Point offset = offset_at(displacement, camera, pixel);
  return {pixel.x + offset.x, pixel.y + offset.y};
}

// A damped fixed-point iteration, which converges for a grid that neither folds nor stretches threefold.
Vector3 WarpMap::ray(Point pixel) const {
  constexpr double damping = 0.6;
  Point undisplaced = pixel;
  for (int i = 0; i < 60 && is_displaced(); ++i) {
    const Point reached = displaced(undisplaced);
    if (squared_distance(reached, pixel) < 1e-8) break;
    undisplaced = {undisplaced.x + damping * (pixel.x - reached.x),
                   undisplaced.y + damping * (pixel.y - reached.y)};
  }
  return camera.ray(undisplaced);
}

}  // namespace pixmoor
