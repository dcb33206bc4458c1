// Line segment detection on the sphere. Canny's edge points ("A Computational Approach to Edge Detection",
// 1986) are located between pixels as by Devernay ("A Non-Maxima Suppression Method for Edge Detection with
// Sub-Pixel Accuracy", 1995), and linked into chains. Each chain's rays are split into arcs of great circles
// (Douglas and Peucker, 1973), which are fitted by least squares.
#include "stitch/hints/line_segments.h"

#include <algorithm>
#include <span>

namespace pixmoor {
namespace {

constexpr int min_gradient = 28;  // Sobel's response to a step of 7 grey levels
constexpr std::size_t min_points = 8;
constexpr double max_deviation_px = 0.5;
// Neighbouring points of a chain differ in direction by at most 20 degrees.
constexpr float min_squared_cosine = 0.88F;

struct Pixel {
  int x;
  int y;
};

/// The edge points of a picture, which are given out a chain at a time.
class Edges {
 public:
  explicit Edges(const Raster<std::uint8_t>& grey)
      : width_(grey.width),
        dx_(grey.cells.size()),
        dy_(grey.cells.size()),
        energy_(grey.cells.size()),
        is_free_(grey.cells.size()) {
    for (int y = 1; y < grey.height - 1; ++y) differentiate_row(grey, y);
    for (int y = 2; y < grey.height - 2; ++y) suppress_non_maxima(y);
  }

  bool is_free(Pixel pixel) const { return is_free_[index_of(pixel)] != 0; }

  /// Replaces `chain` with the free points that are linked to `seed`, in order, and marks them as taken.
  void take_chain(Pixel seed, std::vector<Pixel>& chain) {
    is_free_[index_of(seed)] = 0;
    chain.assign(1, seed);
    extend(chain, -1);
    std::ranges::reverse(chain);
    extend(chain, 1);
  }

  /// The peak of a parabola through the gradient's magnitude, across the edge.
  Point locate(Pixel pixel) const {
    const int i = index_of(pixel);
    const int across = is_steep(i) ? 1 : width_;
    const auto magnitude = [&](int at) { return std::sqrt(static_cast<float>(energy_[at])); };
    const float before = magnitude(i - across);
    const float after = magnitude(i + across);
    const double offset = 0.5F * (after - before) / std::max(1e-3F, 2 * magnitude(i) - before - after);
    return is_steep(i) ? Point{pixel.x + offset, 1.0 * pixel.y} : Point{1.0 * pixel.x, pixel.y + offset};
  }

 private:
  int index_of(Pixel pixel) const { return pixel.y * width_ + pixel.x; }
  bool is_steep(int i) const { return std::abs(dx_[i]) >= std::abs(dy_[i]); }

  // Sobel's operator. The energy stays 0 next to a hidden pixel.
  void differentiate_row(const Raster<std::uint8_t>& grey, int y) {
    const std::uint8_t* __restrict above = &grey.at(0, y - 1);
    const std::uint8_t* __restrict row = &grey.at(0, y);
    const std::uint8_t* __restrict below = &grey.at(0, y + 1);
    std::int16_t* __restrict dx = &dx_[index_of({0, y})];
    std::int16_t* __restrict dy = &dy_[index_of({0, y})];
    int* __restrict energy = &energy_[index_of({0, y})];
    const int end = width_ - 1;
    const auto column = [&](int x) { return above[x] + 2 * row[x] + below[x]; };
    const auto rise = [&](int x) { return below[x] - above[x]; };
    const auto least = [&](int x) { return std::min({above[x], row[x], below[x]}); };
    for (int x = 1; x < end; ++x) dx[x] = static_cast<std::int16_t>(column(x + 1) - column(x - 1));
    for (int x = 1; x < end; ++x) dy[x] = static_cast<std::int16_t>(rise(x - 1) + 2 * rise(x) + rise(x + 1));
    for (int x = 1; x < end; ++x) {
      const bool is_shown = std::min({least(x - 1), least(x), least(x + 1)}) > 0;
      energy[x] = (dx[x] * dx[x] + dy[x] * dy[x] + 1) * static_cast<int>(is_shown);
    }
  }

  // It has no branches, so that it is vectorised.
  void suppress_non_maxima(int y) {
    const std::int16_t* __restrict dx = &dx_[index_of({0, y})];
    const std::int16_t* __restrict dy = &dy_[index_of({0, y})];
    const int* __restrict energy = &energy_[index_of({0, y})];
    std::uint8_t* __restrict is_free = &is_free_[index_of({0, y})];
    const int width = width_;
    for (int x = 2; x < width - 2; ++x) {
      const int steep = -static_cast<int>(std::abs(dx[x]) >= std::abs(dy[x]));
      const int before = (energy[x - 1] & steep) | (energy[x - width] & ~steep);
      const int after = (energy[x + 1] & steep) | (energy[x + width] & ~steep);
      const int margin = std::min({energy[x] - before, energy[x] - after + 1, before, after,
                                   energy[x] - min_gradient * min_gradient});
      is_free[x] = static_cast<std::uint8_t>(margin > 0);
    }
  }

  bool is_parallel(int a, int b) const {
    const auto product = static_cast<float>(dx_[a] * dx_[b] + dy_[a] * dy_[b]);
    return product * std::abs(product) >
           min_squared_cosine * static_cast<float>(energy_[a]) * static_cast<float>(energy_[b]);
  }

  /// Follows the edge from the chain's last point, with the bright side on the left or, by `sense`, the
  /// right.
  void extend(std::vector<Pixel>& chain, int sense) {
    for (bool has_grown = true; has_grown;) {
      const Pixel last = chain.back();
      const int i = index_of(last);
      const int step_x = dy_[i] * sense > 0 ? -1 : 1;
      const int step_y = dx_[i] * sense > 0 ? 1 : -1;
      const Pixel ahead = is_steep(i) ? Pixel{last.x, last.y + step_y} : Pixel{last.x + step_x, last.y};
      const Pixel with_slope{last.x + step_x, last.y + step_y};
      has_grown = false;
      for (const Pixel next :
           {ahead, with_slope, Pixel{2 * ahead.x - with_slope.x, 2 * ahead.y - with_slope.y}}) {
        if (!is_free(next) || !is_parallel(i, index_of(next))) continue;
        is_free_[index_of(next)] = 0;
        chain.push_back(next);
        has_grown = true;
        break;
      }
    }
  }

  int width_;
  std::vector<std::int16_t> dx_;
  std::vector<std::int16_t> dy_;
  std::vector<int> energy_;  // the squared gradient plus 1
  std::vector<std::uint8_t> is_free_;
};

struct EdgePoint {
  Point at;
  Vector3 ray;
};

/// Fits a great circle by linear regression, in a frame in which the chord between the ends is the x axis.
LineSegment fit_arc(std::span<const EdgePoint> points, Vector3 chord_normal, double length_px) {
  const Vector3 middle = normalized(points.front().ray + points.back().ray);
  const Vector3 along = cross(chord_normal, middle);
  const auto count = static_cast<double>(points.size());
  Vector3 sum;
  for (const EdgePoint& point : points) sum = sum + point.ray;
  const Vector3 mean = sum * (1 / count);
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (const EdgePoint& point : points) {
    const double x = dot(point.ray - mean, along);
    const double y = dot(point.ray - mean, chord_normal);
    xx += x * x;
    xy += x * y;
    yy += y * y;
  }
  // The filter makes about three neighbouring points share their errors.
  const double variance = 3 * std::max(0.0, yy - xy * xy / xx) / (count - 2) / xx;
  // Aliasing can move the ends of a perfect edge by a tenth of a pixel.
  return {normalized(cross(mean, along + chord_normal * (xy / xx))), normalized(mean), length_px,
          std::sqrt(variance + std::pow(0.1 / length_px, 2))};
}

void split_into_arcs(std::span<const EdgePoint> points, std::vector<LineSegment>& segments) {
  if (points.size() < min_points) return;
  const double length_px = std::sqrt(squared_distance(points.front().at, points.back().at));
  const double chord = length(points.front().ray - points.back().ray);
  std::size_t corner = points.size() / 2;
  // A chain that closes on itself, or that spans nearly 180 degrees, has no chord to judge it by.
  if (length_px > 0.5 * static_cast<double>(points.size()) && chord > 0 && chord < 1.5) {
    const Vector3 normal = normalized(cross(points.front().ray, points.back().ray));
    const auto deviation = [&](const EdgePoint& point) { return std::abs(dot(point.ray, normal)); };
    const auto farthest = std::ranges::max_element(points, {}, deviation);
    if (deviation(*farthest) <= max_deviation_px * chord / length_px) {
      segments.push_back(fit_arc(points, normal, length_px));
      return;
    }
    corner = farthest - points.begin();
  }
  split_into_arcs(points.first(corner), segments);
  split_into_arcs(points.subspan(corner + 1), segments);
}

}  // namespace

std::vector<LineSegment> find_line_segments(const Preview& preview) {
  const Raster<std::uint8_t>& grey = preview.grey();
  if (grey.cells.empty()) return {};
  Edges edges(grey);
  std::vector<Pixel> chain;
  std::vector<Point> places;
  std::vector<std::size_t> ends;  // of each chain, among the places
  // Every chain that is long enough crosses one of these rows or columns.
  constexpr int spacing = 4;
  for (int y = 0; y < grey.height; ++y) {
    for (int x = 0; x < grey.width; x += y % spacing == 0 ? 1 : spacing) {
      if (!edges.is_free({x, y})) continue;
      edges.take_chain({x, y}, chain);
      if (chain.size() < min_points + 2) continue;
      // The ends bend towards whatever stops the edge.
      for (const Pixel pixel : std::span(chain).subspan(1, chain.size() - 2))
        places.push_back(edges.locate(pixel));
      ends.push_back(places.size());
    }
  }
  const std::vector<Vector3> rays = preview.rays(places);
  std::vector<LineSegment> segments;
  std::vector<EdgePoint> points;
  for (std::size_t next = 0; const std::size_t end : ends) {
    for (points.clear(); next < end; ++next) points.push_back({places[next], rays[next]});
    split_into_arcs(points, segments);
  }
  return segments;
}

}  // namespace pixmoor
