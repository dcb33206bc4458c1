#include "stitch/warp/low_res_warps.h"

#include "base/integer_math.h"
#include "base/parallel.h"
#include "stitch/thumbnail.h"

namespace pixmoor {
namespace {

// Past this share of an image circle's radius the light falls too steeply for the model of vignetting, which
// would brighten the whole picture to follow it.
constexpr double smooth_share = 0.88;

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

// A thumbnail's pixels at an image circle are mixed with the black outside it.
Point clear_of_rim(const Camera& camera, Point pixel) {
  const Point centre = camera.centre();
  const double radius =
      std::max(camera.circle_radius - camera.diagonal() / thumbnail_diagonal, camera.circle_radius / 2);
  const double share = std::min(1.0, radius / std::sqrt(squared_distance(pixel, centre)));
  return {std::lerp(centre.x, pixel.x, share), std::lerp(centre.y, pixel.y, share)};
}

Cell warp_cell(const Thumbnail& thumbnail, const WarpMap& map, double usable_radius, Vector3 local) {
  Cell cell;
  const Camera& camera = map.camera;
  const std::optional<Point> pixel = map.project_local(local);
  if (!pixel) return cell;
  const double squared_radius = squared_distance(*pixel, camera.centre());
  const bool is_round = camera.circle_radius > 0 && usable_radius < camera.diagonal() / 2;
  const std::array<float, 3> colour = thumbnail.colour(is_round ? clear_of_rim(camera, *pixel) : *pixel);
  for (int c = 0; c < 3; ++c) cell.colour[c] = static_cast<std::uint8_t>(colour[c] + 0.5F);
  cell.clipped_channels =
      std::ranges::count_if(colour, [](float value) { return value > Cell::clipped_level; });
  cell.across = static_cast<std::uint8_t>(std::clamp(256 * (pixel->x + 0.5) / camera.width, 0.0, 255.0));
  cell.down = static_cast<std::uint8_t>(std::clamp(256 * (pixel->y + 0.5) / camera.height, 0.0, 255.0));
  const double smooth =
      is_round ? std::min(squared_radius, std::pow(smooth_share * usable_radius, 2)) : squared_radius;
  cell.squared_radius =
      static_cast<std::uint8_t>(255 * std::min(1.0, smooth / camera.squared_half_diagonal()) + 0.5);
  const double across = std::min(pixel->x + 0.5, camera.width - 0.5 - pixel->x) / camera.width;
  const double down = std::min(pixel->y + 0.5, camera.height - 0.5 - pixel->y) / camera.height;
  if (across < 0 || down < 0 || squared_radius > usable_radius * usable_radius ||
      thumbnail.mask_at(*pixel) < 128)
    return cell;
  double centrality = 2 * std::sqrt(across * down);
  if (std::isfinite(usable_radius))
    centrality = std::min(centrality, std::cos(pi / 2 * std::sqrt(squared_radius) / usable_radius));
  cell.weight = static_cast<std::uint8_t>(Cell::min_covered_weight + 253 * centrality);
  return cell;
}

// Gives a weight of 1 to the cells next to covered ones, so that they get a label too: a pixel at the
// panorama's edge can lie in a cell whose centre is outside the photo.
void dilate_weights(WarpedImage& image) {
  const int width = image.area.width;
  const int height = image.area.height;
  std::vector<std::uint8_t> is_near(width + 2);  // for each column, in this row and its neighbours
  for (int y = 0; y < height; ++y) {
    Cell* row = image.cells.data() + y * width;
    const Cell* above = y > 0 ? row - width : row;
    const Cell* below = y + 1 < height ? row + width : row;
    for (int x = 0; x < width; ++x)
      is_near[x + 1] = row[x].is_covered() || above[x].is_covered() || below[x].is_covered() ? 1 : 0;
    for (int x = 0; x < width; ++x) {
      if (row[x].weight == 0) row[x].weight = is_near[x] | is_near[x + 1] | is_near[x + 2];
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

/// Cells of `before` that are safely inside the photo are kept.
WarpedImage warp_thumbnail(const ImageInfo& photo, const WarpMap& map, const Canvas& grid,
                           const WarpedImage& before = {}) {
  const int safe = safe_weight(photo, map);
  const Rect area = grid.bounds_of(map, 2);
  WarpedImage image{area, std::vector<Cell>(checked_count(area.area(), "a warped thumbnail"))};
  const Thumbnail thumbnail(photo);
  const Matrix3 to_camera = map.camera.inverse_pose();
  const double usable_radius = map.camera.usable_radius();
  std::vector<Canvas::Line> columns;
  for (int x = 0; x < area.width; ++x) columns.push_back(grid.column(area.x + x));
  parallel_strips(area.height, 16, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      const Canvas::Line row = grid.row(area.y + y);
      for (int x = 0; x < area.width; ++x) {
        const Cell* kept = before.find((area.x + x) % grid.width, area.y + y, grid.width);
        image.cells[y * area.width + x] =
            kept != nullptr && kept->weight > safe
                ? *kept
                : warp_cell(thumbnail, map, usable_radius, to_camera * grid.direction(columns[x], row));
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
  parallel_for(static_cast<int>(maps.size()),
               [&](int i) { low_res.images[i] = warp_thumbnail(*photos[i], maps[i], low_res.grid); });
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
