// Renders the tiles (see tiles.h): on a GPU from whole layers, and on the CPU with a SparseBlend.
#include <map>
#include <utility>

#include "runtime/shape.h"
#include "stitch/blend/sparse_blend.h"
#include "stitch/blend/tile_areas.h"
#include "stitch/blend/tiles.h"
#include "stitch/fill/fill.h"

namespace pixmoor {
namespace {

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
        cells_(tiling.cells),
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
    // Cached photos come first, before others evict them. Those that later tiles show come last, and so stay.
    std::vector<int> photos = photos_of(plan_, tile);
    std::ranges::sort(photos, {}, [&](int photo) {
      return std::tuple(!store_.is_cached(photo), last_tiles_.at(photo) != tile, photo);
    });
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

void render_tiles(Stream& stream, PhotoStore& store, const Composition& plan, const Tiling& tiling,
                  const TileSink& sink) {
  TileRenderer renderer(stream, store, plan, tiling, sink);
  for (const Rect& tile : tiling.tiles) {
    renderer.render_whole_or_in_halves(tile);
    if (tile.x + tile.width == plan.shape.width) sink.on_row(tile.height);
  }
}

}  // namespace pixmoor
