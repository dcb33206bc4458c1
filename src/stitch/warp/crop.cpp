// Automatic cropping. The maximal rectangle of covered cells is found on the low-resolution grid, row by row,
// with the stack algorithm for the largest rectangle in a histogram. Its edges are then adjusted pixel by
// pixel.
#include "stitch/warp/crop.h"

#include "base/fail.h"
#include "base/parallel.h"
#include "stitch/thumbnail.h"

namespace pixmoor {
namespace {

class Coverage {
 public:
  Coverage(std::span<const ImageInfo* const> photos, std::span<const WarpMap> maps)
      : photos_(photos), maps_(maps) {}

  // Stays a fiftieth of a pixel inside the photo's edge, because the device computes positions less exactly.
  bool sees(int photo, Vector3 direction) const {
    constexpr double slack = 0.02;
    const Camera& camera = maps_[photo].camera;
    const std::optional<Point> pixel = maps_[photo].project(direction);
    const auto has_corner = [&](Point side) {
      return camera.contains({pixel->x + side.x * slack, pixel->y + side.y * slack});
    };
    return pixel && has_corner({-1, -1}) && has_corner({1, 1}) &&
           (!camera.has_circle() || (has_corner({-1, 1}) && has_corner({1, -1}))) &&
           Thumbnail(*photos_[photo]).mask_at(*pixel) == 255;
  }

  /// Whether some photo shows each pixel of a row or column.
  bool covers(const Canvas& canvas, const Rect& line) const {
    const int count = static_cast<int>(maps_.size());
    int photo = 0;  // the one that showed the last pixel is tried first
    for (int i = 0; i < line.area(); ++i) {
      const int row = line.y + i / line.width;
      const Vector3 direction = canvas.direction(line.x + i % line.width, row);
      for (int tried = 1; !sees(photo, direction); photo = (photo + 1) % count) {
        if (tried++ == count) return false;
      }
    }
    return true;
  }

 private:
  std::span<const ImageInfo* const> photos_;
  std::span<const WarpMap> maps_;
};

// A cell is fully covered if one photo shows its centre and its four corners.
std::vector<bool> fully_covered_cells(const LowResWarps& low_res, const Coverage& coverage) {
  const Canvas& grid = low_res.grid;
  std::vector<std::vector<int>> found(low_res.images.size());
  parallel_for(static_cast<int>(found.size()), [&](int photo) {
    const Rect& area = low_res.images[photo].area;
    const std::vector<Cell>& cells = low_res.images[photo].cells;
    for (int i = 0; i < area.area(); ++i) {
      const int x = area.x + i % area.width;
      const int y = area.y + i / area.width;
      const auto is_seen = [&](Point offset) {
        return coverage.sees(photo, grid.direction(x + offset.x, y + offset.y));
      };
      constexpr std::array<Point, 5> offsets{{{0, 0}, {-0.5, -0.5}, {0.5, -0.5}, {-0.5, 0.5}, {0.5, 0.5}}};
      if (cells[i].is_covered() && std::ranges::all_of(offsets, is_seen))
        found[photo].push_back(y * grid.width + low_res.wrapped(x));
    }
  });
  std::vector<bool> covered(grid.whole().area());
  for (const std::vector<int>& cells : found) {
    for (const int cell : cells) covered[cell] = true;
  }
  return covered;
}

/// The outermost column or row on a side: left, right, top or bottom.
Rect edge_of(const Rect& rect, int side) {
  if (side < 2) return {side == 0 ? rect.x : rect.x + rect.width - 1, rect.y, 1, rect.height};
  return {rect.x, side == 2 ? rect.y : rect.y + rect.height - 1, rect.width, 1};
}

Rect extended(Rect rect, int side, int pixels) {
  (side < 2 ? rect.width : rect.height) += pixels;
  if (side % 2 == 0) (side == 0 ? rect.x : rect.y) -= pixels;
  return rect;
}

}  // namespace

Rect largest_rectangle(const std::vector<bool>& cells, int width, int height) {
  Rect best;
  std::vector<int> heights(width + 1);
  std::vector<int> stack;  // the columns whose heights are lower than all after them
  for (int y = 0; y < height; ++y) {
    stack.clear();
    for (int x = 0; x <= width; ++x) {
      heights[x] = x < width && cells[y * width + x] ? heights[x] + 1 : 0;
      while (!stack.empty() && heights[stack.back()] >= heights[x]) {
        const int rows = heights[stack.back()];
        stack.pop_back();
        const int left = stack.empty() ? 0 : stack.back() + 1;
        if (const Rect found{left, y + 1 - rows, x - left, rows}; found.area() > best.area()) best = found;
      }
      stack.push_back(x);
    }
  }
  return best;
}

Rect largest_covered(const LowResWarps& low_res, std::span<const ImageInfo* const> photos,
                     std::span<const WarpMap> maps, const Canvas& canvas, const Rect& limit) {
  const Canvas& grid = low_res.grid;
  const Coverage coverage(photos, maps);
  std::vector<bool> cells = fully_covered_cells(low_res, coverage);
  const Rect allowed = in_pixels(limit, canvas, grid);
  for (int i = 0; i < std::ssize(cells); ++i)
    cells[i] = cells[i] && allowed.holds(i % grid.width, i / grid.width);
  Rect rect = in_pixels(largest_rectangle(cells, grid.width, grid.height), grid, canvas).intersection(limit);
  // The panorama's outline may dip between a cell's corners, but mostly lies further out. So each side first
  // moves in until it is covered, and then out while it stays covered.
  for (int side = 0; side < 4; ++side) {
    while (!rect.empty() && !coverage.covers(canvas, edge_of(rect, side))) rect = extended(rect, side, -1);
  }
  if (rect.empty()) fail<NoAnswerError>("`crop`: the photos cover no rectangle wholly");
  for (int side = 0; side < 4; ++side) {
    for (Rect larger = extended(rect, side, 1);
         limit.holds(larger) && coverage.covers(canvas, edge_of(larger, side));
         larger = extended(rect, side, 1)) {
      rect = larger;
    }
  }
  return rect;
}

}  // namespace pixmoor
