// Renders a composition in tiles, to bound its memory. Each tile is blended with a halo as wide as the
// blend's support, so the size of the tiles changes no byte of the result.
#pragma once

#include "stitch/composition.h"

namespace pixmoor {

class BlendCells;

struct Tiling {
  /// Row by row, in the result's pixels. Heights are multiples of 64, but for the last row's.
  std::vector<Rect> tiles;
  /// The device memory that rendering needs, not counting cached photos.
  std::uint64_t working_bytes = 0;
  /// For lean tiles: the CPU's plan, and how many bytes of photos may wait to be warped together.
  std::shared_ptr<const BlendCells> cells;
  std::uint64_t batch_bytes = 0;
};

enum class TileSize : std::uint8_t {
  largest,  ///< For a GPU, where each launch has a cost.
  lean,     ///< For the CPU, which keeps no layers (see sparse_blend.h).
};

/// Chooses tiles that fit in `budget` bytes. Throws ResourceError if even the smallest do not.
Tiling plan_tiles(const Composition& plan, const PhotoStore& store, std::uint64_t budget, TileSize size);

/// Receives the rendered tiles. If memory runs out, `target_for` and `on_tile` are called again for parts of
/// a tile.
struct TileSink {
  /// Returns the array, of the tile's size, to blend into.
  std::function<DeviceArray(const Rect&)> target_for;
  /// Called with that array once the tile's blend is enqueued.
  std::function<void(const Rect&, const DeviceArray&)> on_tile = [](const Rect&, const DeviceArray&) {};
  /// Called after each row of tiles, with its height.
  std::function<void(int)> on_row = [](int) {};
};

/// Warps and blends every tile. If one runs out of memory, the photo cache is disabled and the tile is split
/// in two. Each photo is dropped from the store after its last tile.
void render_tiles(Stream& stream, PhotoStore& store, const Composition& plan, const Tiling& tiling,
                  const TileSink& sink);

}  // namespace pixmoor
