#include "stitch/project/hugin_masks.h"

#include "imgproc/geometry/shrink.h"
#include "stitch/development/photo_masks.h"
#include "stitch/project/outlines.h"
#include "stitch/warp/extent.h"

namespace pixmoor {
namespace {

/// Masks are drawn on a picture of the photo's size, up to this many pixels a side.
constexpr double max_side = 8192;

std::uint8_t value_of(MaskKind kind) { return kind == MaskKind::keep ? 2 : 1; }

Shape stencil_shape(const Camera& camera) {
  const double scale = std::min(1.0, max_side / std::max(camera.width, camera.height));
  return {static_cast<int>(std::ceil(camera.width * scale)),
          static_cast<int>(std::ceil(camera.height * scale))};
}

Image blank_stencil(const Camera& camera) {
  Image stencil(stencil_shape(camera));
  std::fill(stencil.row(0), stencil.row(stencil.height()), 0);
  return stencil;
}

/// Calls `use(row, first, end, winding)` for each run of the stencil's pixels that the polygon winds round.
template <class Use>
void for_each_run(std::span<const Point> points, const Camera& camera, const Use& use) {
  const Shape shape = stencil_shape(camera);
  const auto column_from = [&](double x) {
    return static_cast<int>(
        std::clamp(std::ceil(rescaled(x, 1.0 * shape.width / camera.width)), 0.0, 1.0 * shape.width));
  };
  std::vector<std::pair<int, int>> crossings;
  for (int row = 0; row < shape.height; ++row) {
    const double y = rescaled(row, 1.0 * camera.height / shape.height);
    crossings.clear();
    Point a = points.back();
    for (const Point b : points) {
      const auto [top, bottom] = std::ranges::minmax(a, b, {}, &Point::y);
      if (top.y <= y && bottom.y > y) {
        crossings.emplace_back(column_from(std::lerp(top.x, bottom.x, (y - top.y) / (bottom.y - top.y))),
                               a.y < b.y ? 1 : -1);
      }
      a = b;
    }
    std::ranges::sort(crossings);
    int winding = 0;
    for (std::size_t i = 0; i + 1 < crossings.size(); ++i) {
      winding += crossings[i].second;
      if (winding != 0 && crossings[i].first < crossings[i + 1].first)
        use(row, crossings[i].first, crossings[i + 1].first, winding);
    }
  }
}

/// Whether the polygon holds the same pixels by the even-odd rule as by the nonzero rule.
bool is_unambiguous(std::span<const Point> points, const Camera& camera) {
  bool rules_agree = true;
  for_each_run(points, camera,
               [&](int, int, int, int winding) { rules_agree = rules_agree && winding % 2 != 0; });
  return rules_agree;
}

void append_outlines(std::vector<PhotoMask>& masks, const Image& stencil, MaskKind kind,
                     const Camera& camera) {
  for (std::vector<Point>& points : outlines_of(stencil, value_of(kind))) {
    for (Point& point : points) {
      point = {rescaled(point.x, 1.0 * camera.width / stencil.width()),
               rescaled(point.y, 1.0 * camera.height / stencil.height())};
    }
    masks.push_back({kind, std::move(points)});
  }
}

Extent bounds_of(const PhotoMask& mask) {
  Extent bounds;
  for (const Point point : mask.points) {
    bounds.include({point.x - mask.radius_px, point.y - mask.radius_px});
    bounds.include({point.x + mask.radius_px, point.y + mask.radius_px});
  }
  return bounds;
}

/// Surrounds a loop that runs anticlockwise with one that runs clockwise outside the frame.
PhotoMask mask_outside(std::vector<Point> loop, const Camera& camera) {
  const Point start{-1, loop.front().y};
  const Point far{1.0 * camera.width, 1.0 * camera.height};
  loop.push_back(loop.front());
  loop.insert(loop.end(), {start, {-1, -1}, {far.x, -1}, far, {-1, far.y}, start});
  return {MaskKind::remove, std::move(loop)};
}

}  // namespace

std::vector<PhotoMask> from_hugin_polygon(const PhotoMask& polygon, const Camera& camera) {
  if (is_unambiguous(polygon.points, camera)) return {polygon};
  const Image stencil = blank_stencil(camera);
  for_each_run(polygon.points, camera, [&](int row, int first, int end, int) {
    std::fill(stencil.row(row) + first, stencil.row(row) + end, value_of(polygon.kind));
  });
  std::vector<PhotoMask> masks;
  append_outlines(masks, stencil, polygon.kind, camera);
  return masks;
}

std::vector<PhotoMask> hugin_polygons_of(std::span<const PhotoMask> masks, const Camera& camera) {
  std::vector<Extent> bounds(masks.size());
  std::ranges::transform(masks, bounds.begin(), bounds_of);
  const auto is_contested = [&](std::size_t i) {
    for (std::size_t k = 0; k < masks.size(); ++k) {
      if (masks[k].kind != masks[i].kind && bounds[i].low.x < bounds[k].high.x &&
          bounds[k].low.x < bounds[i].high.x && bounds[i].low.y < bounds[k].high.y &&
          bounds[k].low.y < bounds[i].high.y)
        return true;
    }
    return false;
  };
  std::vector<PhotoMask> polygons;
  std::optional<Image> stencil;
  const PlacedPhoto photo{.name = {}, .width = camera.width, .height = camera.height};
  for (std::size_t i = 0; i < masks.size(); ++i) {
    if (masks[i].radius_px == 0 && !is_contested(i) && is_unambiguous(masks[i].points, camera)) {
      polygons.push_back(masks[i]);
      continue;
    }
    if (!stencil) stencil = blank_stencil(camera);
    draw_mask(masks[i], photo, value_of(masks[i].kind), *stencil);
  }
  if (!stencil) return polygons;
  for (const MaskKind kind : {MaskKind::keep, MaskKind::remove})
    append_outlines(polygons, *stencil, kind, camera);
  return polygons;
}

PhotoMask mask_outside(const Rect& crop, const Camera& camera) {
  const Point low{crop.x - 0.5, crop.y - 0.5};
  const Point high{low.x + crop.width, low.y + crop.height};
  return mask_outside({low, {low.x, high.y}, high, {high.x, low.y}}, camera);
}

PhotoMask mask_outside(Point centre, double radius, const Camera& camera) {
  // The sides stay within a tenth of a pixel of the circle.
  const int sides = static_cast<int>(std::clamp(pi * std::sqrt(5 * radius), 16.0, 1024.0));
  std::vector<Point> loop(sides);
  for (int i = 0; i < sides; ++i)
    loop[i] = {centre.x - radius * std::cos(2 * pi * i / sides),
               centre.y + radius * std::sin(2 * pi * i / sides)};
  return mask_outside(std::move(loop), camera);
}

std::optional<Rect> crop_of(const PhotoMask& mask, const Camera& camera) {
  if (mask.points.size() < 3) return std::nullopt;
  const auto edge = [](double place, int most) {
    return static_cast<int>(std::clamp(place + 0.5, 0.0, 1.0 * most));
  };
  const int x = edge(mask.points[0].x, camera.width);
  const int y = edge(mask.points[0].y, camera.height);
  const Rect crop{x, y, edge(mask.points[2].x, camera.width) - x, edge(mask.points[2].y, camera.height) - y};
  return !crop.empty() && mask == mask_outside(crop, camera) ? std::optional(crop) : std::nullopt;
}

}  // namespace pixmoor
