#include "stitch/parallax/seam_points.h"

#include <Eigen/LU>

#include "base/parallel.h"

namespace pixmoor {
namespace {

/// Returns false if either photo has nothing there.
bool locate(SeamPoint& point, const Canvas& grid, std::span<const WarpMap> maps, double step) {
  point.direction = grid.direction(point.cell.x, point.cell.y);
  const Canvas surface = pair_surface(maps[point.view(0)].camera, maps[point.view(1)].camera, step);
  const Point at = surface.pixel_of(surface.orientation.transposed() * point.direction);
  const Vector3 right = surface.orientation * surface.direction(at.x + 1, at.y);
  const Vector3 below = surface.orientation * surface.direction(at.x, at.y + 1);
  for (const int side : {0, 1}) {
    const WarpMap& map = maps[point.view(side)];
    const std::optional<Point> own = map.camera.project(point.direction);
    const std::optional<Point> across = map.camera.project(right);
    const std::optional<Point> down = map.camera.project(below);
    if (!own || !across || !down || !map.sees(point.direction)) return false;
    point.pixels[side] = *own;
    point.to_photo[side] << across->x - own->x, down->x - own->x, across->y - own->y, down->y - own->y;
    if (!(std::abs(point.to_photo[side].determinant()) > 1e-3)) return false;
  }
  return true;
}

}  // namespace

std::vector<SeamPoint> find_seam_points(const Canvas& grid, std::span<const int> labels,
                                        std::span<const WarpMap> maps) {
  const double step = working_step(maps);
  std::vector<std::vector<SeamPoint>> by_row((grid.height + 1) / 2);
  parallel_for(static_cast<int>(by_row.size()), [&](int block_row) {
    for (int left = 0; left < grid.width; left += 2) {
      const std::size_t before = by_row[block_row].size();
      for (int i = 0; i < 8 && by_row[block_row].size() == before; ++i) {
        const int x = left + i % 2;
        const int y = 2 * block_row + i / 2 % 2;
        const int next_x = x + (i < 4 ? 1 : 0);
        const int next_y = y + (i < 4 ? 0 : 1);
        if (x >= grid.width || next_y >= grid.height || (next_x == grid.width && !grid.wraps)) continue;
        const int own = labels[y * grid.width + x];
        const int other = labels[next_y * grid.width + (next_x == grid.width ? 0 : next_x)];
        if (own == other || own < 0 || other < 0) continue;
        SeamPoint point{.views = std::minmax(own, other),
                        .cell = {(x + next_x) / 2.0, (y + next_y) / 2.0},
                        .direction = {},
                        .pixels = {},
                        .to_photo = {}};
        if (locate(point, grid, maps, step)) by_row[block_row].push_back(point);
      }
    }
  });
  std::vector<SeamPoint> points;
  for (const std::vector<SeamPoint>& row : by_row) points.insert(points.end(), row.begin(), row.end());
  return points;
}

// Each eigenvalue t becomes t / (t + half_weight), so that a strong edge counts 1 and noise next to nothing.
Eigen::Matrix2d weight_of_detail(const Eigen::Matrix2d& tensor) {
  constexpr double half_weight = 25 * 25;
  return tensor * (tensor + half_weight * Eigen::Matrix2d::Identity()).inverse();
}

}  // namespace pixmoor
