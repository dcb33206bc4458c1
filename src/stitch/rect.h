#pragma once

#include <algorithm>
#include <cstdint>

namespace pixmoor {

struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  bool empty() const { return width <= 0 || height <= 0; }
  std::int64_t area() const { return empty() ? 0 : std::int64_t{width} * height; }
  bool holds(int column, int row) const {
    return column >= x && column < x + width && row >= y && row < y + height;
  }
  bool holds(const Rect& part) const { return part.intersection(*this) == part; }
  bool operator==(const Rect&) const = default;
  Rect moved(int dx, int dy) const { return {x + dx, y + dy, width, height}; }
  Rect grown(int margin) const { return {x - margin, y - margin, width + 2 * margin, height + 2 * margin}; }
  /// The box round both.
  Rect hull(const Rect& other) const {
    if (empty() || other.empty()) return empty() ? other : *this;
    const int left = std::min(x, other.x);
    const int top = std::min(y, other.y);
    return {left, top, std::max(x + width, other.x + other.width) - left,
            std::max(y + height, other.y + other.height) - top};
  }
  Rect intersection(const Rect& other) const {
    const int left = std::max(x, other.x);
    const int top = std::max(y, other.y);
    return {left, top, std::min(x + width, other.x + other.width) - left,
            std::min(y + height, other.y + other.height) - top};
  }
};

}  // namespace pixmoor
