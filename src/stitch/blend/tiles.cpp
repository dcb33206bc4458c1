#include "stitch/blend/tiles.h"

#include "base/fail.h"
#include "base/integer_math.h"
#include "io/image/codec.h"
#include "runtime/shape.h"
#include "stitch/blend/blend.h"
#include "stitch/fill/fill.h"
#include "stitch/warp/warp.h"

namespace pixmoor {
namespace {

constexpr int tile_unit = StripEncoder::strip_rows;
// Larger tiles gain no speed, and would approach the limit of the kernels' 31-bit indices.
constexpr std::uint64_t max_working_bytes = std::uint64_t{3} << 29;
// Tiles smaller than this would save no noticeable time or memory.
constexpr std::uint64_t lean_working_bytes = std::uint64_t{32} << 20;
// Bounds a row of tiles, which waits in host memory until it is encoded.
constexpr std::uint64_t max_band_bytes = std::uint64_t{512} << 20;

/// What is blended for a tile, in the result's pixels. The fill copies from further away.
Rect blended_part(const Composition& plan, const Rect& tile) {
  if (!plan.fill) return tile;
  return plan.fill->source_of(tile.moved(plan.window.x, plan.window.y)).moved(-plan.window.x, -plan.window.y);
}

/// A tile with its halo, in the canvas's pixels, aligned to the pixels of the coarsest pyramid level.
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

std::uint64_t bytes_for(const Composition& plan, const Rect& tile) {
  // The coarser levels have a third as many pixels as the finest, of 16 bytes; odd sizes round up.
  constexpr std::uint64_t pyramid_bytes = 6;
  const Rect area = area_with_halo(plan, tile);
  std::uint64_t bytes = area.area() * pyramid_bytes + tile.area() * plan.shape.pixel_bytes();
  if (plan.fill)
    bytes += blended_part(plan, tile).area() * 4 * element_bytes(plan.shape.type) + plan.fill->bytes();
  for (const PlannedLayer& layer : layers_in(plan, area))
    bytes += layer.area.area() * (4 * element_bytes(plan.shape.type) + pyramid_bytes);
  return bytes;
}

// The device memory that any tiling needs: the label map, and the largest photo with its downscaled copy.
std::uint64_t bytes_outside_tiles(const Composition& plan, const PhotoStore& store) {
  std::uint64_t largest = 0;
  for (std::size_t i = 0; i < plan.photos.size(); ++i) {
    const ImageInfo& photo = store.info(plan.photos[i]);
    const Shape sampled = sampled_shape(photo.shape, plan.maps[i].camera, plan.canvas, plan.shape.type);
    const auto bytes = [&](const Shape& shape) {
      return (shape.row_bytes() + (photo.thumbnail_mask.shape().empty() ? 0 : shape.width)) * shape.height;
    };
    largest = std::max(largest, bytes(photo.shape) + (sampled == photo.shape ? 0 : bytes(sampled)));
  }
  constexpr std::uint64_t tables = 1 << 20;
  return largest + plan.labels.words.size() * sizeof(int) + tables;
}

std::vector<Rect> cut_into(const Rect& whole, const Rect& first) {
  std::vector<Rect> tiles;
  for (int y = 0; y < whole.height; y += first.height) {
    for (int x = 0; x < whole.width; x += first.width) tiles.push_back(first.moved(x, y).intersection(whole));
  }
  return tiles;
}

int halved(int side) { return round_up(divide_up(side, 2), tile_unit); }

/// The first half of a tile, split across its longer side. It is empty if the halves would be nearly all
/// halo.
Rect first_half(const Composition& plan, Rect tile) {
  int& longer = tile.width > tile.height ? tile.width : tile.height;
  if (longer <= std::max(tile_unit, blend_reach(plan.bands) / 2)) return {};
  longer = halved(longer);
  return tile;
}

Tiling tiling_from(const Composition& plan, const Rect& first, std::uint64_t fixed_bytes) {
  Tiling tiling{cut_into({0, 0, plan.shape.width, plan.shape.height}, first), fixed_bytes};
  for (const Rect& tile : tiling.tiles)
    tiling.working_bytes = std::max(tiling.working_bytes, fixed_bytes + bytes_for(plan, tile));
  return tiling;
}

std::uint64_t blended_pixels(const Composition& plan, const Tiling& tiling) {
  std::uint64_t pixels = 0;
  for (const Rect& tile : tiling.tiles) pixels += area_with_halo(plan, tile).area();
  return pixels;
}

// Halves the tiles while their halos add at most a third to the blended pixels, which the saved page faults
// about repay. Tiles that need less memory than the photos stay whole, since each part would downscale or
// decode its photos again.
Tiling with_lean_tiles(const Composition& plan, const PhotoStore& store, Tiling tiling,
                       std::uint64_t fixed_bytes) {
  std::uint64_t photo_bytes = 0;
  for (const int photo : plan.photos) photo_bytes += packed_bytes(store.info(photo).shape);
  const std::uint64_t most_pixels = blended_pixels(plan, tiling) * 4 / 3;
  while (tiling.working_bytes - fixed_bytes > std::max(photo_bytes, lean_working_bytes)) {
    const Rect half = first_half(plan, tiling.tiles[0]);
    if (half.empty()) break;
    Tiling finer = tiling_from(plan, half, fixed_bytes);
    if (blended_pixels(plan, finer) > most_pixels) break;
    tiling = std::move(finer);
  }
  return tiling;
}

void render_tile(Stream& stream, PhotoStore& store, const Composition& plan, const LabelMap& label_map,
                 const Rect& tile, bool is_last, const DeviceArray& target) {
  const Rect area = area_with_halo(plan, tile);
  const std::vector<PlannedLayer> layers = layers_in(plan, area);
  const Rect blended = blended_part(plan, tile);
  const auto from_tile = [&](const Rect& rect) {
    return rect.moved(-plan.window.x - blended.x, -plan.window.y - blended.y);
  };
  std::vector<Rect> rects;
  std::vector<int> photos;
  for (const PlannedLayer& layer : layers) {
    rects.push_back(from_tile(layer.area));
    if (photos.empty() || photos.back() != plan.photos[layer.photo])
      photos.push_back(plan.photos[layer.photo]);
  }
  const LayerStack stack(stream, rects, from_tile(area), plan.shape.type);
  const DirectionTable directions(stream, plan.canvas, area, plan.grid, plan.labels.side);
  std::size_t next = 0;
  store.visit(stream, photos, [&](int index, const DevicePhoto& pixels) {
    if (is_last) store.drop(index);
    for (std::optional<WarpSource> source; next < layers.size() && plan.photos[layers[next].photo] == index;
         ++next) {
      const auto& [photo, part, weighted] = layers[next];
      if (!source || layers[next - 1].photo != photo)
        source.emplace(stream, pixels, plan.maps[photo], plan.canvas, plan.tones[photo], plan.encoding);
      warp_layer(stream, *source, directions, part, {label_map, photo, weighted}, stack.pixels_of(next));
    }
  });
  if (!plan.fill) return blend(stream, stack, plan.bands, target);
  const DeviceArray seen(stream, {blended.width, blended.height, 4, plan.shape.type});
  blend(stream, stack, plan.bands, seen);
  plan.fill->apply(stream, seen, tile.moved(plan.window.x, plan.window.y), target);
}

void render_whole_or_in_halves(Stream& stream, PhotoStore& store, const Composition& plan,
                               const LabelMap& label_map, const Rect& tile, bool is_last,
                               const TileSink& sink) try {
  const DeviceArray target = sink.target_for(tile);
  render_tile(stream, store, plan, label_map, tile, is_last, target);
  sink.on_tile(tile, target);
} catch (const ResourceError&) {
  const Rect half = first_half(plan, tile);
  if (!store.disable_cache() && half.empty()) throw;
  for (const Rect& part : cut_into(tile, half.empty() ? tile : half))
    render_whole_or_in_halves(stream, store, plan, label_map, part, false, sink);
}

}  // namespace

Tiling plan_tiles(const Composition& plan, const PhotoStore& store, std::uint64_t budget, TileSize size) {
  const std::uint64_t fixed_bytes = bytes_outside_tiles(plan, store);
  Rect first{0, 0, plan.shape.width, plan.shape.height};
  while (first.height > tile_unit && plan.shape.row_bytes() * first.height > max_band_bytes)
    first.height = halved(first.height);
  Tiling tiling;
  for (; !first.empty(); first = first_half(plan, first)) {
    tiling = tiling_from(plan, first, fixed_bytes);
    if (tiling.working_bytes <= std::min(budget, fixed_bytes + max_working_bytes))
      return size == TileSize::lean ? with_lean_tiles(plan, store, tiling, fixed_bytes) : tiling;
  }
  fail<ResourceError>(
      "the panorama needs {} MiB of device memory even in small tiles, and has {}; raise `max_memory_bytes`, "
      "or lower `width`",
      divide_up(tiling.working_bytes, 1 << 20), budget >> 20);
}

void render_tiles(Stream& stream, PhotoStore& store, const Composition& plan, const Tiling& tiling,
                  const TileSink& sink) {
  const LabelMap label_map{store.retry_without_cache([&] { return Buffer<int>(stream, plan.labels.words); }),
                           plan.grid.width};
  for (const Rect& tile : tiling.tiles) {
    render_whole_or_in_halves(stream, store, plan, label_map, tile, &tile == &tiling.tiles.back(), sink);
    if (tile.x + tile.width == plan.shape.width) sink.on_row(tile.height);
  }
}

}  // namespace pixmoor
