#include "stitch/parallax/uprights.h"

#include "base/parallel.h"

namespace pixmoor {
namespace {

constexpr int reach = 2;  // rows above and below

/// Whether every row round a cell has the same strong rise from left to right, in some channel.
bool is_upright_edge(const WarpedImage& image, int x, int y) {
  constexpr int least_rise = 14;
  const Cell* middle = &image.cells[y * image.area.width + x];
  const auto rise = [&](int row, int c) {
    const Cell* at = middle + row * image.area.width;
    return at[1].colour[c] - at[-1].colour[c];
  };
  const int channel = std::ranges::max({0, 1, 2}, {}, [&](int c) { return std::abs(rise(0, c)); });
  const int own = rise(0, channel);
  if (std::abs(own) < least_rise) return false;
  for (int row = -reach; row <= reach; ++row) {
    if (2 * rise(row, channel) * own < own * own || !middle[row * image.area.width].is_covered())
      return false;
  }
  return true;
}

}  // namespace

std::vector<Upright> find_uprights(const LowResWarps& low_res, std::span<const int> labels,
                                   std::span<const WarpMap> maps) {
  const Canvas& grid = low_res.grid;
  // In every other projection a column is vertical.
  if (grid.projection == Projection::stereographic) return {};
  std::vector<std::vector<Upright>> by_view(maps.size());
  parallel_for(static_cast<int>(maps.size()), [&](int view) {
    const WarpedImage& image = low_res.images[view];
    for (int y = reach; y + reach < image.area.height; y += 2 * reach) {
      const int row = image.area.y + y;
      for (int x = 1; x + 1 < image.area.width; ++x) {
        const int column = low_res.wrapped(image.area.x + x);
        if (labels[row * grid.width + column] != view || !is_upright_edge(image, x, y)) continue;
        const std::optional<Point> top = maps[view].camera.project(grid.direction(column, row));
        const std::optional<Point> below = maps[view].camera.project(grid.direction(column, row + 1));
        if (!top || !below || *top == *below) continue;
        const double length = std::sqrt(squared_distance(*top, *below));
        by_view[view].push_back({view, *top, {(below->x - top->x) / length, (below->y - top->y) / length}});
        x += 3;  // one is enough for both sides of a pole
      }
    }
  });
  std::vector<Upright> uprights;
  for (const std::vector<Upright>& own : by_view) uprights.insert(uprights.end(), own.begin(), own.end());
  return uprights;
}

}  // namespace pixmoor
