#include "stitch/warp/low_res_warps.h"

#include "base/integer_math.h"
#include "base/parallel.h"
#include "stitch/warp/cell_warper.h"

namespace pixmoor {
namespace {

Canvas plan_grid(std::span<const WarpMap> maps, const Canvas& canvas) {
  double cell = 0;
  for (const auto& [camera, displacement] : maps) {
    cell += std::max(1.0, camera.diagonal() / thumbnail_diagonal) / camera.pixels_per_unit() /
            static_cast<double>(maps.size());
  }
  // A few photos on a whole sphere leave most of it empty.
  constexpr double max_cells = 64e6;
  const Point size{canvas.width * canvas.step.x, canvas.height * canvas.step.y};
  cell = std::max(cell, std::sqrt(size.x * size.y / max_cells));
  return canvas.resampled(static_cast<int>(std::ceil(size.x / cell)),
                          static_cast<int>(std::ceil(size.y / cell)));
}

// Gives a weight of 1 to the cells next to covered ones, so that they get a label too: a pixel at the
// panorama's edge can lie in a cell whose centre is outside the photo.
void dilate_weights(WarpedImage& image) {
  const int width = image.area.width;
  const int height = image.area.height;
  for (int y = 0; y < height; ++y) {
    Cell* row = image.cells.data() + y * width;
    const Cell* above = y > 0 ? row - width : row;
    const Cell* below = y + 1 < height ? row + width : row;
    const auto is_any_covered = [&](int x) {
      return x >= 0 && x < width && (row[x].is_covered() || above[x].is_covered() || below[x].is_covered());
    };
    for (int x = 0; x < width; ++x) {
      if (row[x].weight == 0 && (is_any_covered(x - 1) || is_any_covered(x) || is_any_covered(x + 1)))
        row[x].weight = 1;
    }
  }
}

/// The weight above which a cell is further from the photo's edge than the map displaces it.
int safe_weight(const ImageInfo& photo, const WarpMap& map) {
  if (!photo.thumbnail_mask.shape().empty()) return 255;
  double largest = 0;
  for (const Point offset : map.displacement.cells) largest = std::max(largest, squared_distance(offset, {}));
  const double share = std::sqrt(largest) / std::min(map.camera.width, map.camera.height);
  return static_cast<int>(Cell::min_covered_weight + 1 + 253 * std::sqrt(2 * share));
}

/// Copies the cells of `before` from a column and row on, and returns whether all weigh more than `safe`.
bool keep_cells(const WarpedImage& before, std::array<int, 2> from, int grid_width, int safe,
                std::span<Cell> cells) {
  const Cell* first = before.find(from[0], from[1], grid_width);
  if (first == nullptr ||
      (first - before.cells.data()) % before.area.width + std::ssize(cells) > before.area.width)
    return false;
  std::copy_n(first, cells.size(), cells.begin());
  return std::ranges::all_of(cells, [&](const Cell& cell) { return cell.weight > safe; });
}

/// Runs of `before` that are safely inside the photo are kept.
WarpedImage warp_thumbnail(const ImageInfo& photo, const WarpMap& map, const Canvas& grid,
                           const WarpedImage& before = {}) {
  const int safe = safe_weight(photo, map);
  const Rect area = grid.bounds_of(map, 2);
  WarpedImage image{area, std::vector<Cell>(checked_count(area.area(), "a warped thumbnail")),
                    before.is_coarse};
  const CellWarper warper(photo, map, grid, area);
  parallel_strips(area.height, 32, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      const Canvas::Line row = grid.row(area.y + y);
      for (int x = 0; x < area.width; x += CellWarper::run) {
        const std::span cells(&image.cells[y * area.width + x], std::min(CellWarper::run, area.width - x));
        if (!keep_cells(before, {(area.x + x) % grid.width, area.y + y}, grid.width, safe, cells))
          warper.warp(row, x, cells);
      }
    }
  });
  dilate_weights(image);
  return image;
}

}  // namespace

Rect LowResWarps::overlap(int a, int b) const {
  Rect both;
  for (const int turn : {-1, 0, 1}) {
    const Rect part = images[a].area.intersection(images[b].area.moved(turn * grid.width, 0));
    if (part.empty()) continue;
    if (both.empty()) both = part;
    both.width = part.x + part.width - both.x;
  }
  return both;
}

Rect in_pixels(const Rect& cells, const Canvas& grid, const Canvas& canvas) {
  const auto scaled = [](std::int64_t cell, std::int64_t pixels, std::int64_t count) {
    return static_cast<int>(divide_down(2 * cell * pixels + count, 2 * count));
  };
  const auto x = [&](int cell) { return scaled(cell, canvas.width, grid.width); };
  const auto y = [&](int cell) { return scaled(cell, canvas.height, grid.height); };
  return {x(cells.x), y(cells.y), x(cells.x + cells.width) - x(cells.x),
          y(cells.y + cells.height) - y(cells.y)};
}

LowResWarps warp_thumbnails(std::span<const ImageInfo* const> photos, std::span<const WarpMap> maps,
                            const Canvas& canvas) {
  LowResWarps low_res{plan_grid(maps, canvas), std::vector<WarpedImage>(maps.size())};
  std::vector<Camera> cameras;
  for (const WarpMap& map : maps) cameras.push_back(map.camera);
  const double usual_scale = median_scale(cameras);
  parallel_for(static_cast<int>(maps.size()), [&](int i) {
    low_res.images[i] = warp_thumbnail(*photos[i], maps[i], low_res.grid);
    low_res.images[i].is_coarse = cameras[i].pixels_per_unit() < usual_scale / 2;
  });
  return low_res;
}

void follow_displacements(LowResWarps& low_res, std::span<const ImageInfo* const> photos,
                          std::span<const WarpMap> maps) {
  parallel_for(static_cast<int>(maps.size()), [&](int i) {
    if (maps[i].is_displaced())
      low_res.images[i] = warp_thumbnail(*photos[i], maps[i], low_res.grid, low_res.images[i]);
  });
}

}  // namespace pixmoor
