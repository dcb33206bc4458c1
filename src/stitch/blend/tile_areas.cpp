#include "stitch/blend/tile_areas.h"

#include "base/integer_math.h"
#include "stitch/blend/blend.h"
#include "stitch/fill/fill.h"

namespace pixmoor {

Rect blended_part(const Composition& plan, const Rect& tile) {
  if (!plan.fill) return tile;
  return plan.fill->source_of(tile.moved(plan.window.x, plan.window.y)).moved(-plan.window.x, -plan.window.y);
}

Rect area_with_halo(const Composition& plan, const Rect& tile) {
  const Rect wanted =
      blended_part(plan, tile).moved(plan.window.x, plan.window.y).grown(blend_reach(plan.bands));
  const int coarsest = 1 << plan.bands;
  const int left = plan.area.x + round_down(wanted.x - plan.area.x, coarsest);
  const int top = round_down(wanted.y, coarsest);
  return Rect{left, top, round_up(wanted.x + wanted.width - left, coarsest),
              round_up(wanted.y + wanted.height - top, coarsest)}
      .intersection(plan.area);
}

std::vector<PlannedLayer> layers_in(const Composition& plan, const Rect& area) {
  std::vector<PlannedLayer> layers;
  for (const PlannedLayer& layer : plan.layers) {
    if (const Rect part = layer.area.intersection(area); !part.empty())
      layers.push_back({layer.photo, part, layer.weighted});
  }
  return layers;
}

std::vector<Rect> cut_into(const Rect& whole, const Rect& first) {
  std::vector<Rect> tiles;
  for (int y = 0; y < whole.height; y += first.height) {
    for (int x = 0; x < whole.width; x += first.width) tiles.push_back(first.moved(x, y).intersection(whole));
  }
  return tiles;
}

int halved_side(int side) { return round_up(divide_up(side, 2), tile_unit); }

Rect first_half(const Composition& plan, Rect tile) {
  int& longer = tile.width > tile.height ? tile.width : tile.height;
  if (longer <= std::max(tile_unit, blend_reach(plan.bands) / 2)) return {};
  longer = halved_side(longer);
  return tile;
}

}  // namespace pixmoor
