#include "stitch/project/outlines.h"

#include <algorithm>
#include <utility>

namespace pixmoor {
namespace {

using Polygon = std::vector<Point>;

/// It is positive for a polygon that runs clockwise, with y down.
double twice_area(const Polygon& polygon) {
  double sum = 0;
  Point a = polygon.back();
  for (const Point b : polygon) {
    sum += a.x * b.y - b.x * a.y;
    a = b;
  }
  return sum;
}

bool encloses(const Polygon& polygon, Point point) {
  bool is_inside = false;
  Point a = polygon.back();
  for (const Point b : polygon) {
    if ((a.y <= point.y) != (b.y <= point.y) && std::lerp(a.x, b.x, (point.y - a.y) / (b.y - a.y)) < point.x)
      is_inside = !is_inside;
    a = b;
  }
  return is_inside;
}

double squared_distance_to_segment(Point point, Point a, Point b) {
  const double along = (point.x - a.x) * (b.x - a.x) + (point.y - a.y) * (b.y - a.y);
  const double share = std::clamp(along / std::max(squared_distance(a, b), 1e-9), 0.0, 1.0);
  return squared_distance(point, {std::lerp(a.x, b.x, share), std::lerp(a.y, b.y, share)});
}

Polygon simplified(const Polygon& loop) {
  constexpr double tolerance = 0.5;
  Polygon kept;
  // Each entry is the end of a stretch that starts at `first`. The loop's last point is its first again.
  std::vector<std::size_t> ends{loop.size()};
  for (std::size_t first = 0; !ends.empty();) {
    std::size_t furthest = first;
    double largest = tolerance * tolerance;
    for (std::size_t i = first + 1; i < ends.back(); ++i) {
      const double squared =
          squared_distance_to_segment(loop[i], loop[first], loop[ends.back() % loop.size()]);
      if (squared <= largest) continue;
      largest = squared;
      furthest = i;
    }
    if (furthest != first) {
      ends.push_back(furthest);
      continue;
    }
    kept.push_back(loop[first]);
    first = ends.back();
    ends.pop_back();
  }
  return kept.size() < 3 || twice_area(kept) * twice_area(loop) <= 0 ? loop : kept;
}

/// The middles of the pixels' edges round each region and each hole, with the region on the right.
std::vector<Polygon> trace_loops(const Image& picture, std::uint8_t value) {
  const int width = picture.width();
  const int height = picture.height();
  const auto is_inside = [&](int x, int y) {
    return x >= 0 && y >= 0 && x < width && y < height && picture.row(y)[x] == value;
  };
  std::vector<bool> is_top_traced(static_cast<std::size_t>(width) * height);
  const auto top_of = [&](int x, int y) { return is_top_traced[static_cast<std::size_t>(y) * width + x]; };
  const auto trace = [&](int x, int y) {
    Polygon loop;
    // The walk is at pixel (x, y), heading along (dx, dy), with the outside on its left.
    for (int dx = 1, dy = 0; dx != 1 || !top_of(x, y);) {
      if (dx == 1) top_of(x, y) = true;
      loop.push_back({x + dy / 2.0, y - dx / 2.0});
      if (!is_inside(x + dx, y + dy)) {
        dx = -std::exchange(dy, dx);
      } else if (is_inside(x + dx + dy, y + dy - dx)) {
        x += dx + dy;
        y += dy - dx;
        dy = -std::exchange(dx, dy);
      } else {
        x += dx;
        y += dy;
      }
    }
    return loop;
  };
  std::vector<Polygon> loops;
  for (int y = 0; y < height; ++y) {
    const std::uint8_t* row = picture.row(y);
    for (int x = 0; x < width; ++x) {
      if (row[x] == value && !is_inside(x, y - 1) && !top_of(x, y)) loops.push_back(trace(x, y));
    }
  }
  return loops;
}

}  // namespace

std::vector<Polygon> outlines_of(const Image& picture, std::uint8_t value) {
  std::vector<Polygon> regions;
  std::vector<Polygon> holes;
  for (Polygon& loop : trace_loops(picture, value))
    (twice_area(loop) > 0 ? regions : holes).push_back(std::move(loop));
  std::vector<Polygon> polygons(regions.size());
  std::ranges::transform(regions, polygons.begin(), simplified);
  for (Polygon& hole : holes) {
    // Regions were found from the top down, so the last one round a hole is the innermost.
    const auto region = std::find_if(regions.rbegin(), regions.rend(),
                                     [&](const Polygon& loop) { return encloses(loop, hole.front()); });
    Polygon& polygon = polygons.at(regions.rend() - region - 1);
    const auto nearest = std::ranges::min_element(
        polygon, {}, [&](Point point) { return squared_distance(point, hole.front()); });
    hole = simplified(hole);
    hole.push_back(hole.front());
    hole.push_back(*nearest);
    polygon.insert(nearest + 1, hole.begin(), hole.end());
  }
  return polygons;
}

}  // namespace pixmoor
