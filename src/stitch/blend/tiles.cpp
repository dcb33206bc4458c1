#include "stitch/blend/tiles.h"

#include <map>

#include "base/fail.h"
#include "base/integer_math.h"
#include "io/image/codec.h"
#include "runtime/shape.h"
#include "stitch/blend/blend.h"
#include "stitch/blend/sparse_blend.h"
#include "stitch/fill/fill.h"
#include "stitch/warp/warp.h"

namespace pixmoor {
namespace {

constexpr int tile_unit = StripEncoder::strip_rows;
// Larger tiles gain no speed, and would approach the limit of the kernels' 31-bit indices.
constexpr std::uint64_t max_working_bytes = std::uint64_t{3} << 29;
// Rows of tiles smaller than this would save no noticeable time or memory.
constexpr std::uint64_t lean_band_bytes = std::uint64_t{32} << 20;
// The CPU warps several photos together, so that each loop has work for every core. More would gain nothing.
constexpr std::uint64_t max_batch_bytes = std::uint64_t{192} << 20;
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

std::uint64_t bytes_for(const Composition& plan, const BlendCells* cells, const Rect& tile) {
  // The coarser levels have a third as many pixels as the finest, of 16 bytes; odd sizes round up.
  constexpr std::uint64_t pyramid_bytes = 6;
  const Rect area = area_with_halo(plan, tile);
  const Rect blended = blended_part(plan, tile);
  std::uint64_t bytes =
      plan.fill ? blended.area() * 4 * element_bytes(plan.shape.type) + plan.fill->bytes() : 0;
  // The CPU blends straight into the caller's memory.
  if (cells != nullptr)
    return bytes + SparseBlend::bytes_for(plan, *cells, area, blended.moved(plan.window.x, plan.window.y));
  bytes += area.area() * pyramid_bytes + tile.area() * plan.shape.pixel_bytes();
  for (const PlannedLayer& layer : layers_in(plan, area))
    bytes += layer.area.area() * (4 * element_bytes(plan.shape.type) + pyramid_bytes);
  return bytes;
}

std::uint64_t bytes_with_mask(const ImageInfo& photo, const Shape& shape) {
  return (shape.row_bytes() + (photo.thumbnail_mask.shape().empty() ? 0 : shape.width)) * shape.height;
}

// The device memory that any tiling needs: the label map, and the largest photo with its downscaled copy.
std::uint64_t bytes_outside_tiles(const Composition& plan, const PhotoStore& store) {
  std::uint64_t largest = 0;
  for (std::size_t i = 0; i < plan.photos.size(); ++i) {
    const ImageInfo& photo = store.info(plan.photos[i]);
    const Shape sampled = sampled_shape(photo.shape, plan.maps[i].camera, plan.canvas, plan.shape.type);
    largest = std::max(largest, bytes_with_mask(photo, photo.shape) +
                                    (sampled == photo.shape ? 0 : bytes_with_mask(photo, sampled)));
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

std::shared_ptr<const BlendCells> plan_cells(const Composition& plan, const PhotoStore& store) {
  return std::make_shared<BlendCells>(plan, infos_of(plan, store));
}

/// The memory with which no photo is decoded or converted twice. There is none if some photo is not sampled
/// as it is.
std::optional<std::uint64_t> bytes_to_keep_photos(const Composition& plan, const PhotoStore& store) {
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < plan.photos.size(); ++i) {
    const ImageInfo& photo = store.info(plan.photos[i]);
    if (sampled_shape(photo.shape, plan.maps[i].camera, plan.canvas, plan.shape.type) != photo.shape)
      return {};
    bytes += bytes_with_mask(photo, photo.shape);
  }
  return bytes;
}

// A row of tiles is as high as it may be, so that few rows cut each photo. With the photos at hand, lower
// rows save page faults, for as long as their halos stay a small part of them.
int row_height(const Composition& plan, bool is_lean) {
  int height = plan.shape.height;
  const auto bytes = [&] { return plan.shape.row_bytes() * height; };
  while (height > tile_unit && bytes() > max_band_bytes) height = halved(height);
  while (is_lean && height > 16 * blend_reach(plan.bands) && bytes() > lean_band_bytes)
    height = halved(height);
  return height;
}

/// Cuts rows of this height into tiles, which are halved until they fit or can be no smaller.
void choose_tiles(const Composition& plan, int height, std::uint64_t fixed_bytes, std::uint64_t budget,
                  Tiling& tiling) {
  for (Rect first{0, 0, plan.shape.width, height}; !first.empty(); first = first_half(plan, first)) {
    tiling.tiles = cut_into({0, 0, plan.shape.width, plan.shape.height}, first);
    std::uint64_t bytes = 0;
    for (const Rect& tile : tiling.tiles) bytes = std::max(bytes, bytes_for(plan, tiling.cells.get(), tile));
    tiling.working_bytes = fixed_bytes + bytes;
    if (tiling.working_bytes <= budget && bytes <= max_working_bytes) return;
  }
}

/// The store's photos that have a layer in a tile, in the order of the plan.
std::vector<int> photos_of(const Composition& plan, const Rect& tile) {
  std::vector<int> photos;
  for (const PlannedLayer& layer : layers_in(plan, area_with_halo(plan, tile))) {
    if (photos.empty() || photos.back() != plan.photos[layer.photo])
      photos.push_back(plan.photos[layer.photo]);
  }
  return photos;
}

class TileRenderer {
 public:
  TileRenderer(Stream& stream, PhotoStore& store, const Composition& plan, const Tiling& tiling,
               const TileSink& sink)
      : stream_(stream),
        store_(store),
        plan_(plan),
        sink_(sink),
        batch_bytes_(tiling.batch_bytes),
        cells_(tiling.cells || !is_cpu(stream) ? tiling.cells : plan_cells(plan, store)),
        label_map_{store.retry_without_cache([&] { return Buffer<int>(stream, plan.labels.words); }),
                   plan.grid.width} {
    for (const Rect& tile : tiling.tiles) {
      for (const int photo : photos_of(plan, tile)) last_tiles_[photo] = tile;
    }
  }

  void render_whole_or_in_halves(const Rect& tile) try {
    const DeviceArray target = sink_.target_for(tile);
    render(tile, target);
    sink_.on_tile(tile, target);
  } catch (const ResourceError&) {
    const Rect half = first_half(plan_, tile);
    const bool had_batches = std::exchange(batch_bytes_, 0) > 0;
    if (!store_.disable_cache() && !had_batches && half.empty()) throw;
    for (const Rect& part : cut_into(tile, half.empty() ? tile : half)) render_whole_or_in_halves(part);
  }

 private:
  void render(const Rect& tile, const DeviceArray& target) {
    const Rect blended = blended_part(plan_, tile);
    const DeviceArray seen =
        plan_.fill ? DeviceArray(stream_, {blended.width, blended.height, 4, plan_.shape.type}) : target;
    const Rect part = blended.moved(plan_.window.x, plan_.window.y);
    is_cpu(stream_) ? blend_sparsely(tile, part, seen) : blend_layers(tile, part, seen);
    if (plan_.fill) plan_.fill->apply(stream_, seen, tile.moved(plan_.window.x, plan_.window.y), target);
  }

  /// Calls `use` with each of the plan's views of these photos. A photo that no later tile shows is released.
  void visit(const Rect& tile, std::span<const int> photos, const std::function<void(int, WarpSource)>& use) {
    store_.visit(stream_, photos, [&](int index, const DevicePhoto& pixels) {
      if (last_tiles_.at(index) == tile) store_.drop(index);
      for (int view = 0; view < std::ssize(plan_.photos); ++view) {
        if (plan_.photos[view] == index)
          use(view, {stream_, pixels, plan_.maps[view], plan_.canvas, plan_.tones[view], plan_.encoding});
      }
    });
  }

  void blend_layers(const Rect& tile, const Rect& part, const DeviceArray& target) {
    const Rect area = area_with_halo(plan_, tile);
    const std::vector<PlannedLayer> layers = layers_in(plan_, area);
    std::vector<Rect> rects;
    for (const PlannedLayer& layer : layers) rects.push_back(layer.area.moved(-part.x, -part.y));
    const LayerStack stack(stream_, rects, area.moved(-part.x, -part.y), plan_.shape.type);
    const DirectionTable directions(stream_, plan_.canvas, area, plan_.grid, plan_.labels.side);
    visit(tile, photos_of(plan_, tile), [&](int view, const WarpSource& source) {
      for (std::size_t i = 0; i < layers.size(); ++i) {
        const auto& [photo, pixels, weighted] = layers[i];
        if (photo == view)
          warp_layer(stream_, source, directions, pixels, {label_map_, photo, weighted}, stack.pixels_of(i));
      }
    });
    blend(stream_, stack, plan_.bands, target);
  }

  void blend_sparsely(const Rect& tile, const Rect& part, const DeviceArray& target) {
    SparseBlend sparse(stream_, plan_, *cells_, label_map_, area_with_halo(plan_, tile), part, target);
    // The photos that later tiles show come last, so that they stay in the cache.
    std::vector<int> photos = photos_of(plan_, tile);
    std::ranges::stable_partition(photos, [&](int photo) { return last_tiles_.at(photo) == tile; });
    std::vector<SparseBlend::Source> batch;
    std::uint64_t bytes = 0;
    visit(tile, photos, [&](int view, WarpSource source) {
      bytes += packed_bytes(source.pixels.shape()) + packed_bytes(source.mask.shape());
      batch.push_back({view, std::move(source)});
      if (bytes <= batch_bytes_) return;
      sparse.add(std::exchange(batch, {}));
      bytes = 0;
    });
    sparse.add(batch);
    sparse.finish();
  }

  Stream& stream_;
  PhotoStore& store_;
  const Composition& plan_;
  const TileSink& sink_;
  std::uint64_t batch_bytes_;
  std::shared_ptr<const BlendCells> cells_;
  LabelMap label_map_;
  std::map<int, Rect> last_tiles_;  // for each of the store's photos
};

}  // namespace

Tiling plan_tiles(const Composition& plan, const PhotoStore& store, std::uint64_t budget, TileSize size) {
  const std::uint64_t fixed_bytes = bytes_outside_tiles(plan, store);
  Tiling tiling;
  if (size == TileSize::lean) {
    tiling.cells = plan_cells(plan, store);
    if (const auto photo_bytes = bytes_to_keep_photos(plan, store); photo_bytes && *photo_bytes < budget) {
      // The cache has room for all the photos, so a batch of them takes no more.
      tiling.batch_bytes = *photo_bytes;
      choose_tiles(plan, row_height(plan, true), fixed_bytes, budget, tiling);
      if (tiling.working_bytes <= budget - *photo_bytes) return tiling;
    }
    tiling.batch_bytes = std::min(max_batch_bytes, budget / 8);
  }
  choose_tiles(plan, row_height(plan, false), fixed_bytes + tiling.batch_bytes, budget, tiling);
  if (tiling.working_bytes <= budget) return tiling;
  fail<ResourceError>(
      "the panorama needs {} MiB of device memory even in small tiles, and has {}; raise `max_memory_bytes`, "
      "or lower `width`",
      divide_up(tiling.working_bytes, 1 << 20), budget >> 20);
}

void render_tiles(Stream& stream, PhotoStore& store, const Composition& plan, const Tiling& tiling,
                  const TileSink& sink) {
  TileRenderer renderer(stream, store, plan, tiling, sink);
  for (const Rect& tile : tiling.tiles) {
    renderer.render_whole_or_in_halves(tile);
    if (tile.x + tile.width == plan.shape.width) sink.on_row(tile.height);
  }
}

}  // namespace pixmoor
