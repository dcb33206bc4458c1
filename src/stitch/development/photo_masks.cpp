#include "stitch/development/photo_masks.h"

#include "imgproc/geometry/shrink.h"
#include "pixmoor/imgproc.h"
#include "stitch/masks.h"

namespace pixmoor {
namespace {

/// Where a row crosses the polygon's edges, from left to right.
std::vector<double> polygon_crossings(std::span<const Point> points, double y) {
  std::vector<double> crossings;
  Point a = points.back();
  for (const Point b : points) {
    // An edge that is walked both ways must round alike, or it leaves specks.
    const auto [top, bottom] = std::ranges::minmax(a, b, {}, &Point::y);
    if (top.y <= y && y < bottom.y)
      crossings.push_back(std::lerp(top.x, bottom.x, (y - top.y) / (bottom.y - top.y)));
    a = b;
  }
  std::ranges::sort(crossings);
  return crossings;
}

/// The ends of the stretches of a row that a stroke covers, in pairs: a disc at each point, and a box between
/// two.
std::vector<double> stroke_crossings(const PhotoMask& mask, double y) {
  const double radius = mask.radius_px;
  std::vector<double> ends;
  Point a = mask.points.front();
  for (const Point b : mask.points) {
    if (y > std::min(a.y, b.y) - radius && y < std::max(a.y, b.y) + radius) {
      if (const double squared = radius * radius - (y - b.y) * (y - b.y); squared > 0)
        ends.insert(ends.end(), {b.x - std::sqrt(squared), b.x + std::sqrt(squared)});
      const double scale = radius / std::max(std::sqrt(squared_distance(a, b)), 1e-9);
      const Point side{(a.y - b.y) * scale, (b.x - a.x) * scale};
      const std::array<Point, 4> box{{{a.x + side.x, a.y + side.y},
                                      {b.x + side.x, b.y + side.y},
                                      {b.x - side.x, b.y - side.y},
                                      {a.x - side.x, a.y - side.y}}};
      std::ranges::copy(polygon_crossings(box, y), std::back_inserter(ends));
    }
    a = b;
  }
  return ends;
}

Image filled_with(int width, int height, std::uint8_t value) {
  Image picture({width, height});
  std::fill(picture.row(0), picture.row(height), value);
  return picture;
}

/// The photo's mask, less what is removed, and a box round that.
std::pair<Image, Rect> removal_mask(const PlacedPhoto& view, int width, int height, const Image& own) {
  const Image mask = filled_with(width, height, 255);
  Rect box;
  for (const PhotoMask& part : view.masks) {
    const bool removes = part.kind == MaskKind::remove;
    const Rect drawn = draw_mask(part, view, removes ? 0 : 255, mask);
    if (removes) box = box.hull(drawn);
  }
  for (int y = 0; y < own.height(); ++y)
    std::transform(own.row(y), own.row(y) + width, mask.row(y), mask.row(y),
                   [](int a, int b) { return std::min(a, b); });
  return {mask, box};
}

}  // namespace

Rect draw_mask(const PhotoMask& mask, const PlacedPhoto& photo, std::uint8_t value, const Image& picture) {
  const Point scale{1.0 * picture.width() / photo.width, 1.0 * picture.height() / photo.height};
  const auto column_from = [&](double x) {
    return static_cast<int>(std::clamp(std::ceil(rescaled(x, scale.x)), 0.0, 1.0 * picture.width()));
  };
  Rect box;
  for (int row = 0; row < picture.height(); ++row) {
    const double y = rescaled(row, 1 / scale.y);
    const std::vector<double> ends =
        mask.radius_px > 0 ? stroke_crossings(mask, y) : polygon_crossings(mask.points, y);
    for (std::size_t i = 0; i + 1 < ends.size(); i += 2) {
      const Rect run{column_from(ends[i]), row, column_from(ends[i + 1]) - column_from(ends[i]), 1};
      std::fill_n(picture.row(row) + run.x, run.width, value);
      box = box.hull(run);
    }
  }
  return box;
}

int without_removed(PhotoStore& store, int photo, const PlacedPhoto& view) {
  if (std::ranges::count(view.masks, MaskKind::remove, &PhotoMask::kind) == 0) return photo;
  ImageInfo info = store.info(photo);
  const Image removed = removal_mask(view, view.width, view.height, {}).first;
  const Image small = shrink_mask(removed, info.thumbnail.width(), info.thumbnail.height());
  for (int y = 0; y < info.thumbnail_mask.height(); ++y) {
    for (int x = 0; x < small.width(); ++x)
      small.row(y)[x] = std::min(small.row(y)[x], info.thumbnail_mask.row(y)[x]);
  }
  info.thumbnail_mask = small;
  return store.derive(info, [photo, view](Stream& stream, PhotoStore& from) {
    DevicePhoto source;
    from.visit(stream, {&photo, 1}, [&](int, const DevicePhoto& found) { source = found; });
    const auto [mask, box] = removal_mask(
        view, view.width, view.height, source.mask.shape().empty() ? Image() : to_host(stream, source.mask));
    const DevicePhoto result{copy(stream, source.pixels), upload(stream, mask)};
    if (box.empty()) return result;
    // What was removed must not glow through the blend's coarse bands.
    const auto [x, y, width, height] = box.grown(32).intersection({0, 0, view.width, view.height});
    const DeviceArray part = result.pixels.region(x, y, width, height);
    const Image part_of_mask =
        Image::wrap(mask.row(y) + x, {width, height}, mask.pitch(), std::make_shared<Image>(mask));
    upload(stream, inpaint_masked(to_host(stream, part), part_of_mask), part);
    return result;
  });
}

void apply_masks(LowResWarps& low_res, std::span<const PlacedPhoto* const> views,
                 std::uint8_t removed_weight) {
  constexpr int side = 256;  // A cell knows its place in the photo to a byte.
  constexpr std::uint8_t removed = 1;
  constexpr std::uint8_t kept = 2;
  std::vector<int> keeper;
  const auto for_each_cell = [&](int view, const auto& use) {
    const Rect& area = low_res.images[view].area;
    std::vector<Cell>& cells = low_res.images[view].cells;
    for (int i = 0; i < area.area(); ++i)
      use(cells[i],
          (area.y + i / area.width) * low_res.grid.width + low_res.wrapped(area.x + i % area.width));
  };
  for (int view = 0; view < std::ssize(views); ++view) {
    if (views[view]->masks.empty()) continue;
    keeper.resize(low_res.grid.whole().area(), -1);
    const Image marks = filled_with(side, side, 0);
    // The fine seams may move by a cell, so what is kept is grown by as much.
    const double margin = 1.5 * std::hypot(views[view]->width, views[view]->height) / thumbnail_diagonal;
    for (PhotoMask mask : views[view]->masks) {
      draw_mask(mask, *views[view], mask.kind == MaskKind::keep ? kept : removed, marks);
      if (mask.kind != MaskKind::keep) continue;
      if (mask.radius_px == 0) mask.points.push_back(mask.points.front());
      mask.radius_px += margin;
      draw_mask(mask, *views[view], kept, marks);
    }
    for_each_cell(view, [&](Cell& cell, int index) {
      if (!cell.is_covered()) return;
      if (marks.row(cell.down)[cell.across] == kept) keeper[index] = view;
      if (marks.row(cell.down)[cell.across] == removed) cell.weight = removed_weight;
    });
  }
  for (int view = 0; view < std::ssize(views) && !keeper.empty(); ++view) {
    for_each_cell(view, [&](Cell& cell, int index) {
      if (keeper[index] >= 0 && keeper[index] != view) cell.weight = std::min<std::uint8_t>(cell.weight, 1);
    });
  }
}

}  // namespace pixmoor
