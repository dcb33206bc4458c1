// Chooses the tiles. tile_renderer.cpp renders them.
#include "stitch/blend/tiles.h"

#include "base/fail.h"
#include "base/integer_math.h"
#include "stitch/blend/blend.h"
#include "stitch/blend/sparse_blend.h"
#include "stitch/blend/tile_areas.h"
#include "stitch/fill/fill.h"
#include "stitch/warp/warp.h"

namespace pixmoor {
namespace {

// Larger tiles gain no speed, and would approach the limit of the kernels' 31-bit indices.
constexpr std::uint64_t max_working_bytes = std::uint64_t{3} << 29;
// Rows of tiles smaller than this would save no noticeable time or memory.
constexpr std::uint64_t lean_band_bytes = std::uint64_t{32} << 20;
// The CPU warps several photos together, so that each loop has work for every core. More would gain nothing.
constexpr std::uint64_t max_batch_bytes = std::uint64_t{192} << 20;
// With little memory, a batch takes one part in this many.
constexpr std::uint64_t batch_share = 8;
// Bounds a row of tiles, which waits in host memory until it is encoded.
constexpr std::uint64_t max_band_bytes = std::uint64_t{512} << 20;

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
  while (height > tile_unit && bytes() > max_band_bytes) height = halved_side(height);
  while (is_lean && height > 16 * blend_reach(plan.bands) && bytes() > lean_band_bytes)
    height = halved_side(height);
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

}  // namespace

Tiling plan_tiles(const Composition& plan, const PhotoStore& store, std::uint64_t budget, TileSize size) {
  const std::uint64_t fixed_bytes = bytes_outside_tiles(plan, store);
  Tiling tiling;
  if (size == TileSize::lean) {
    tiling.cells = std::make_shared<BlendCells>(plan, infos_of(plan, store));
    if (const auto photo_bytes = bytes_to_keep_photos(plan, store); photo_bytes && *photo_bytes < budget) {
      // The cache has room for all the photos, so a batch of them takes no more.
      tiling.batch_bytes = *photo_bytes;
      choose_tiles(plan, row_height(plan, true), fixed_bytes, budget, tiling);
      if (tiling.working_bytes <= budget - *photo_bytes) return tiling;
    }
    tiling.batch_bytes = std::min(max_batch_bytes, budget / batch_share);
  }
  choose_tiles(plan, row_height(plan, false), fixed_bytes + tiling.batch_bytes, budget, tiling);
  if (tiling.working_bytes <= budget) return tiling;
  // A larger budget gives more to the batch too.
  std::uint64_t needed = tiling.working_bytes - tiling.batch_bytes;
  if (size == TileSize::lean) needed += std::min(max_batch_bytes, divide_up(needed, batch_share - 1));
  fail<ResourceError>(
      "the panorama needs {} MiB of device memory even in small tiles, and has {}; raise `max_memory_bytes`, "
      "or lower `width`",
      divide_up(needed, 1 << 20), budget >> 20);
}

}  // namespace pixmoor
