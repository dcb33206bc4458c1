#include "stitch/seams/given_seams.h"

#include "base/parallel.h"
#include "stitch/seams/seams.h"

namespace pixmoor {
namespace {

Canvas grid_of(const Seams& seams) {
  const auto [left, top, width, height] = seams.extent;
  const Raster<int>& labels = seams.labels;
  return {seams.projection,
          labels.width,
          labels.height,
          {left, top},
          {width / labels.width, height / labels.height},
          false,
          {seams.orientation}};
}

int label_towards(const Seams& seams, const Canvas& grid, Vector3 direction) {
  const std::optional<Point> cell = grid.find(direction);
  return cell ? seams.labels.at(static_cast<int>(cell->x + 0.5), static_cast<int>(cell->y + 0.5)) : -1;
}

}  // namespace

Seams to_seams(std::span<const int> labels, const Canvas& grid, std::span<const int> positions) {
  Seams seams{{grid.width, grid.height},
              grid.projection,
              {grid.corner.x, grid.corner.y, grid.step.x * grid.width, grid.step.y * grid.height},
              grid.orientation.values};
  seams.labels.cells.reserve(labels.size());
  for (const int label : labels) seams.labels.cells.push_back(label < 0 ? -1 : positions[label]);
  return seams;
}

std::vector<int> labels_from(const Seams& seams, const LowResWarps& low_res, std::span<const int> positions) {
  // The frames of a bracket have no image of their own.
  std::vector<int> image_at(1 + std::max(std::ranges::max(positions), std::ranges::max(seams.labels.cells)),
                            -1);
  for (int image = 0; image < std::ssize(positions); ++image) image_at[positions[image]] = image;
  const Canvas& grid = low_res.grid;
  const Canvas given = grid_of(seams);
  const Matrix3 to_given = given.orientation.transposed() * grid.orientation;
  // Seams that were found on this grid need no trigonometry.
  const Seams own = to_seams({}, grid, {});
  const bool is_own = std::tie(own.projection, own.extent, own.orientation, grid.width, grid.height) ==
                      std::tie(seams.projection, seams.extent, seams.orientation, given.width, given.height);
  std::vector<int> labels = central_labels(low_res);
  parallel_for(grid.height, [&](int y) {
    for (int x = 0; x < grid.width; ++x) {
      int& label = labels[y * grid.width + x];
      if (label < 0) continue;
      const int position =
          is_own ? seams.labels.at(x, y) : label_towards(seams, given, to_given * grid.direction(x, y));
      if (position >= 0 && image_at[position] >= 0 && low_res.covers(image_at[position], x, y))
        label = image_at[position];
    }
  });
  return labels;
}

}  // namespace pixmoor
