#include "stitch/blend/blend_cells.h"

#include "base/parallel.h"
#include "stitch/blend/blend.h"

namespace pixmoor {
namespace {

// The levels after these have a 48th of the pixels, so blending them everywhere costs little.
constexpr int most_fine_levels = 3;
// A bit beside the roles: the layer shows, and is sure to have every pixel of the cell.
constexpr int covers = 8;

/// Tells whether a layer has weight in a rectangle, by a summed-area table of its cells in the label map.
class LayerLabels {
 public:
  LayerLabels(const Composition& plan, const PlannedLayer& layer)
      : plan_(plan),
        weighted_(layer.weighted),
        box_(on_grid(weighted_)),
        sums_(static_cast<std::size_t>(box_.width + 1) * (box_.height + 1)) {
    const int width = plan.grid.width;
    for_each_in(box_, [&](int x, int y) {
      const bool is_own = plan.labels.has(y * width + x - round_down(x, width), layer.photo);
      sums_[index(x + 1, y + 1)] =
          sums_[index(x, y + 1)] + sums_[index(x + 1, y)] - sums_[index(x, y)] + (is_own ? 1 : 0);
    });
  }

  bool any_in(const Rect& pixels) const {
    const Rect part = pixels.intersection(weighted_);
    if (part.empty()) return false;
    const auto [x, y, width, height] = on_grid(part);
    return sums_[index(x + width, y + height)] + sums_[index(x, y)] >
           sums_[index(x + width, y)] + sums_[index(x, y + height)];
  }

 private:
  std::size_t index(int x, int y) const {
    return static_cast<std::size_t>(y - box_.y) * (box_.width + 1) + x - box_.x;
  }

  Rect on_grid(const Rect& pixels) const {
    const auto cell = [](std::int64_t pixel, std::int64_t cells, std::int64_t count) {
      return static_cast<int>(divide_down((2 * pixel + 1) * cells, 2 * count));
    };
    const auto x = [&](int pixel) { return cell(pixel, plan_.grid.width, plan_.canvas.width); };
    const auto y = [&](int pixel) { return cell(pixel, plan_.grid.height, plan_.canvas.height); };
    return {x(pixels.x), y(pixels.y), x(pixels.x + pixels.width - 1) + 1 - x(pixels.x),
            y(pixels.y + pixels.height - 1) + 1 - y(pixels.y)};
  }

  const Composition& plan_;
  Rect weighted_;
  Rect box_;
  std::vector<int> sums_;
};

enum class Coverage : std::uint8_t { none, unknown, whole };

bool hides_any(const Image& mask, const Camera& camera, Point low, Point high) {
  if (mask.shape().empty()) return false;
  const auto column = [&](double x) { return static_cast<int>(x * mask.width() / camera.width); };
  const auto row = [&](double y) { return static_cast<int>(y * mask.height() / camera.height); };
  const Rect part{column(low.x), row(low.y), column(high.x) + 1 - column(low.x),
                  row(high.y) + 1 - row(low.y)};
  bool hides = false;
  for_each_in(part.intersection({0, 0, mask.width(), mask.height()}),
              [&](int x, int y) { hides = hides || mask.row(y)[x] < 255; });
  return hides;
}

/// How much of a small rectangle of the canvas a photo has, judged by its corners.
Coverage coverage_of(const Rect& pixels, const Canvas& canvas, const WarpMap& map, const Image& mask) {
  // Within this many radians, the rectangle's sides bend by much less than the margin below.
  constexpr double most_angle = 0.5;
  const Camera& camera = map.camera;
  if (!camera.is_flat && std::max(canvas.step.x, canvas.step.y) * BlendCells::side > most_angle)
    return Coverage::unknown;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Point low{infinity, infinity};
  Point high{-infinity, -infinity};
  int reached = 0;
  const std::array columns{canvas.column(pixels.x - 1), canvas.column(pixels.x + pixels.width)};
  for (const Canvas::Line& row : {canvas.row(pixels.y - 1), canvas.row(pixels.y + pixels.height)}) {
    for (const Canvas::Line& column : columns) {
      const std::optional<Point> corner = map.project(canvas.direction(column, row));
      if (!corner) continue;
      ++reached;
      low = {std::min(low.x, corner->x), std::min(low.y, corner->y)};
      high = {std::max(high.x, corner->x), std::max(high.y, corner->y)};
    }
  }
  if (reached < 4) return reached == 0 ? Coverage::none : Coverage::unknown;
  const double margin = 2 + std::sqrt(squared_distance(low, high)) / 4;
  low = {low.x - margin, low.y - margin};
  high = {high.x + margin, high.y + margin};
  const Point nearest{std::clamp(camera.centre().x, low.x, high.x),
                      std::clamp(camera.centre().y, low.y, high.y)};
  if (high.x < 0 || high.y < 0 || low.x > camera.width || low.y > camera.height ||
      std::sqrt(squared_distance(nearest, camera.centre())) > camera.usable_radius())
    return Coverage::none;
  return camera.contains(low) && camera.contains(high) && camera.contains({low.x, high.y}) &&
                 camera.contains({high.x, low.y}) && !hides_any(mask, camera, low, high)
             ? Coverage::whole
             : Coverage::unknown;
}

}  // namespace

void BlendCells::Roles::add(const Rect& part, int role) {
  for_each_in(part.intersection(cells), [&](int x, int y) { bits[index(x, y)] |= role; });
}

BlendCells::BlendCells(const Composition& plan, std::span<const ImageInfo* const> photos)
    : area_(plan.area),
      columns_(divide_up(area_.width, side)),
      fine_levels_(std::min(plan.bands, most_fine_levels)),
      roles_(plan.layers.size()),
      cells_(cells_of(area_).area()) {
  const int count = static_cast<int>(plan.layers.size());
  parallel_for(count, [&](int i) {
    roles_[i] = roles_from_labels(plan, plan.layers[i], *photos[plan.layers[i].photo]);
  });
  count_roles();
  parallel_for(count,
               [&](int i) { add_stand_ins(plan, plan.layers[i], *photos[plan.layers[i].photo], roles_[i]); });
  count_roles();
}

Rect BlendCells::cells_of(const Rect& pixels) const {
  return squares_of(pixels.intersection(area_).moved(-area_.x, -area_.y), side);
}

Rect BlendCells::pixels_of(const Rect& cells) const {
  return Rect{area_.x + cells.x * side, area_.y + cells.y * side, cells.width * side, cells.height * side}
      .intersection(area_);
}

BlendCells::Roles BlendCells::roles_from_labels(const Composition& plan, const PlannedLayer& layer,
                                                const ImageInfo& photo) const {
  const LayerLabels labels(plan, layer);
  Roles roles{cells_of(layer.weighted.grown(blend_reach(plan.bands))), {}};
  roles.bits.reserve(roles.cells.area());
  for_each_in(roles.cells, [&](int x, int y) {
    const Rect pixels = pixels_of({x, y, 1, 1});
    int bits = labels.any_in(pixels)                                     ? shows | is_near | reaches
               : labels.any_in(pixels.grown(blend_margin(fine_levels_))) ? is_near | reaches
               : labels.any_in(pixels.grown(blend_reach(plan.bands)))    ? reaches
                                                                         : 0;
    if ((bits & shows) != 0 && layer.area.holds(pixels) &&
        coverage_of(pixels, plan.canvas, plan.maps[layer.photo], photo.thumbnail_mask) == Coverage::whole)
      bits |= covers;
    roles.bits.push_back(static_cast<std::uint8_t>(bits));
  });
  return roles;
}

// A pixel that its label's photo lacks comes from any layer that has it.
void BlendCells::add_stand_ins(const Composition& plan, const PlannedLayer& layer, const ImageInfo& photo,
                               Roles& roles) const {
  for_each_in(cells_of(layer.area), [&](int x, int y) {
    const Rect cell{x, y, 1, 1};
    if (at(x, y).is_covered || (roles.at(x, y) & shows) != 0 ||
        coverage_of(pixels_of(cell), plan.canvas, plan.maps[layer.photo], photo.thumbnail_mask) ==
            Coverage::none)
      return;
    roles.add(cell, shows | is_near);
    // It has no weight, so only its own pixels need its levels.
    roles.add(cell.grown(1), reaches);
  });
}

void BlendCells::count_roles() {
  std::ranges::fill(cells_, Cell());
  for (const Roles& roles : roles_) {
    for_each_in(roles.cells, [&](int x, int y) {
      const int bits = roles.bits[roles.index(x, y)];
      const auto count = [bits](std::uint8_t& layers, Role role) {
        if ((bits & role) != 0 && layers < 2) ++layers;
      };
      Cell& cell = cells_[static_cast<std::size_t>(y) * columns_ + x];
      count(cell.showing, shows);
      count(cell.nearby, is_near);
      count(cell.reaching, reaches);
      cell.is_covered = cell.is_covered || (bits & covers) != 0;
    });
  }
}

}  // namespace pixmoor
