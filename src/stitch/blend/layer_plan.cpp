// Chooses the rectangles of each photo to warp and blend. A photo's label usually covers one strip, plus
// slivers along the panorama's edge that can be as long as the photo. One bounding box would be mostly waste,
// so dynamic programming cuts the region into the strips, of rows or of columns, whose boxes have the least
// total area.
#include "stitch/blend/layer_plan.h"

#include <limits>

#include "base/parallel.h"

namespace pixmoor {
namespace {

/// The half-open range of cells that have a photo's label, in one row or column of its warped image.
struct Span {
  int begin = std::numeric_limits<int>::max();
  int end = 0;

  void include(Span other) { *this = {std::min(begin, other.begin), std::max(end, other.end)}; }
};

struct Strips {
  double cost = 0;
  std::vector<Rect> boxes;  // y counts lines, and x cells along them
};

Strips cheapest_strips(const std::vector<Span>& lines, double margin) {
  const int count = static_cast<int>(lines.size());
  // For each number of lines: the least cost of covering them, and the last box of that cover.
  std::vector<double> costs(count + 1, std::numeric_limits<double>::infinity());
  std::vector<Rect> last(count + 1);
  costs[0] = 0;
  for (int end = 1; end <= count; ++end) {
    Span span;
    for (int begin = end - 1; begin >= 0; --begin) {
      span.include(lines[begin]);
      const Rect box{span.begin, begin, std::max(0, span.end - span.begin), end - begin};
      const double cost =
          costs[begin] + (box.empty() ? 0 : (box.width + 2 * margin) * (box.height + 2 * margin));
      if (cost >= costs[end]) continue;
      costs[end] = cost;
      last[end] = box;
    }
  }
  Strips strips{costs[count], {}};
  for (int end = count; end > 0; end = last[end].y) strips.boxes.push_back(last[end]);
  return strips;
}

/// The boxes that cover a photo's label, in cells of the grid. They pass its right edge if the warped image
/// wraps.
std::vector<Rect> labelled_boxes(const FineLabels& labels, const LowResWarps& low_res, int photo,
                                 double margin) {
  const Rect& warped_area = low_res.images[photo].area;
  const int grid_width = low_res.grid.width;
  std::vector<Span> rows(warped_area.height);
  std::vector<Span> columns(warped_area.width);
  for (int y = 0; y < warped_area.height; ++y) {
    for (int x = 0; x < warped_area.width; ++x) {
      if (!labels.has((warped_area.y + y) * grid_width + low_res.wrapped(warped_area.x + x), photo)) continue;
      rows[y].include({x, x + 1});
      columns[x].include({y, y + 1});
    }
  }
  const Strips of_rows = cheapest_strips(rows, margin);
  const Strips of_columns = cheapest_strips(columns, margin);
  const bool by_rows = of_rows.cost <= of_columns.cost;
  std::vector<Rect> boxes = by_rows ? of_rows.boxes : of_columns.boxes;
  std::erase_if(boxes, [](const Rect& box) { return box.empty(); });
  for (Rect& box : boxes) {
    box = (by_rows ? box : Rect{box.y, box.x, box.height, box.width}).moved(warped_area.x, warped_area.y);
  }
  return boxes;
}

}  // namespace

std::vector<PlannedLayer> plan_layers(const FineLabels& labels, const LowResWarps& low_res,
                                      const Canvas& canvas, const Rect& area, int margin) {
  const double margin_in_cells = 1.0 * margin * low_res.grid.width / canvas.width;
  const std::vector<int> turns = canvas.wraps ? std::vector{-2, -1, 0, 1} : std::vector{0};
  std::vector<std::vector<Rect>> boxes(low_res.images.size());
  parallel_for(static_cast<int>(boxes.size()),
               [&](int photo) { boxes[photo] = labelled_boxes(labels, low_res, photo, margin_in_cells); });
  std::vector<PlannedLayer> layers;
  for (int photo = 0; photo < std::ssize(boxes); ++photo) {
    for (const Rect& box : boxes[photo]) {
      for (const int turn : turns) {
        const Rect weighted =
            in_pixels(box, low_res.grid, canvas).moved(turn * canvas.width, 0).intersection(area);
        if (!weighted.empty()) layers.push_back({photo, weighted.grown(margin).intersection(area), weighted});
      }
    }
  }
  return layers;
}

}  // namespace pixmoor
