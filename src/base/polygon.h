#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

namespace pixmoor {

/// The x and y of each vertex. The last is joined to the first.
using Polygon = std::vector<std::array<double, 2>>;

/// The places at which a line of constant y crosses the edges of polygons.
class ScanLine {
 public:
  ScanLine(std::span<const Polygon> polygons, double y) {
    for (const Polygon& polygon : polygons) {
      for (std::size_t i = 0; i < polygon.size(); ++i) {
        const auto [x0, y0] = polygon[i];
        const auto [x1, y1] = polygon[(i + 1) % polygon.size()];
        if ((y0 <= y) != (y1 <= y)) crossings_.push_back(x0 + (x1 - x0) * (y - y0) / (y1 - y0));
      }
    }
    std::ranges::sort(crossings_);
  }

  /// By the even-odd rule, so a polygon inside another is a hole.
  bool is_inside(double x) const {
    return (std::ranges::upper_bound(crossings_, x) - crossings_.begin()) % 2 == 1;
  }

 private:
  std::vector<double> crossings_;
};

}  // namespace pixmoor
