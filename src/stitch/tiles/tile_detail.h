// What correlation sees of a tile: its detail, without its lighting or the marks of its camera.
#pragma once

#include "pixmoor/project.h"
#include "stitch/photo_store.h"
#include "stitch/tiles/tile.h"

namespace pixmoor {

/// Subtracts from each column its mean, or from each row. That removes a sensor's stripes and dark borders.
void remove_column_means(const Image& grey);
void remove_row_means(const Image& grey);

/// A tile's detail at the working scale. A value d is stored as d / hypot(d, knee), so that no single bright
/// object outweighs the rest of an overlap.
struct TileDetail {
  static constexpr float unit = 32767;

  Raster<std::int16_t> values;  ///< With `unit` for 1.
  double knee = 0;

  Size size() const { return {values.width, values.height}; }
  /// The L4 norm of d, which compares across tiles, and in which a single small object stands out from noise.
  double contrast(const Rect& area) const;
};

/// The detail of each tile, downscaled by `scale`. It waits for the stream.
std::vector<TileDetail> find_detail(Stream& stream, PhotoStore& store, std::span<const Tile> tiles,
                                    double scale);

}  // namespace pixmoor
