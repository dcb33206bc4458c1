// The memory of a SparseBlend. Its two passes are in sparse_warp.cpp and sparse_correction.cpp.
#include "stitch/blend/sparse_blend.h"

#include <cstring>

#include "base/fail.h"
#include "platform/compiler.h"

namespace pixmoor {
namespace {

using kernels::float4;

constexpr int side = BlendCells::side;
// A larger group would warp less halo, but its pixels would leave the L2 cache.
constexpr int group_side = 4;

}  // namespace

SparseBlend::Outline::Outline(const Composition& plan, const BlendCells& all_cells, const Rect& area,
                              const Rect& part)
    : cells(all_cells), result_cells(cells.cells_of(part)), slots(result_cells.area()) {
  const Rect own_cells = cells.cells_of(area);
  const Rect grid = squares_of(own_cells, group_side);
  for_each_in(grid, [&](int x, int y) {
    groups.push_back(
        {Rect{x * group_side, y * group_side, group_side, group_side}.intersection(own_cells), {}});
  });
  for (int planned = 0; planned < std::ssize(plan.layers); ++planned) {
    const Rect pixels = plan.layers[planned].area.intersection(area);
    if (pixels.empty()) continue;
    for_each_in(squares_of(cells.cells_of(pixels), group_side), [&](int x, int y) {
      groups[(y - grid.y) * grid.width + x - grid.x].layers.push_back(static_cast<int>(layers.size()));
    });
    layers.push_back({planned, pixels, cells.cells_of(pixels)});
  }
  for (const Group& group : groups) {
    if (std::ssize(group.layers) >= first_owner)
      fail<InputError>("too many photos lie on one spot of the panorama; raise `width`");
    for_each_in(group.cells.intersection(result_cells), [&](int x, int y) {
      slots[(y - result_cells.y) * result_cells.width + x - result_cells.x] = total;
      const BlendCells::Cell& cell = cells.at(x, y);
      if (cell.needs_owners()) ++total.owners;
      if (!cell.has_seam()) return;
      for (const int layer : group.layers) total.patches += has(layer, x, y, BlendCells::is_near) ? 1 : 0;
    });
  }
}

bool SparseBlend::Outline::has(int layer, int x, int y, BlendCells::Role role) const {
  return layers[layer].cells.holds(x, y) && cells.has(layers[layer].planned, x, y, role);
}

const SparseBlend::Slots& SparseBlend::Outline::slots_of(int x, int y) const {
  return slots[(y - result_cells.y) * result_cells.width + x - result_cells.x];
}

SparseBlend::SparseBlend(Stream& stream, const Composition& plan, const BlendCells& cells,
                         const LabelMap& label_map, const Rect& area, const Rect& part,
                         const DeviceArray& target)
    : stream_(stream),
      plan_(plan),
      cells_(cells),
      label_map_(label_map),
      area_(area),
      part_(part),
      target_(on_cpu(stream, target)),
      outline_(plan, cells, area, part),
      directions_(stream, plan.canvas, area, plan.grid, plan.labels.side),
      patch_memory_(stream,
                    static_cast<std::size_t>(outline_.total.patches) * patch_pixels(cells.fine_levels())),
      owner_memory_(stream, static_cast<std::size_t>(outline_.total.owners) * side * side),
      patches_(patch_memory_.on_cpu(stream).data()),
      owners_(owner_memory_.on_cpu(stream).data()) {
  const int level = cells.fine_levels();
  std::vector<Rect> layers;
  std::size_t pixels = 0;
  for (const Layer& layer : outline_.layers)
    pixels += layers.emplace_back(at_level(layer.pixels, level)).area();
  const Rect whole = at_level(area, level);
  levels_ = plan_levels(stream, layers, whole, plan.bands - level, {whole.width, whole.height});
  levels_[0].pixels = Buffer<float4>(stream, pixels);
  levels_[0].blended = Buffer<float4>(stream, whole.area());
  coarse_ = levels_[0].pixels.on_cpu(stream).data();
  clear();
}

std::uint64_t SparseBlend::bytes_for(const Composition& plan, const BlendCells& cells, const Rect& area,
                                     const Rect& part) {
  const Outline outline(plan, cells, area, part);
  std::uint64_t pixels =
      static_cast<std::uint64_t>(outline.total.patches) * patch_pixels(cells.fine_levels());
  for (int level = cells.fine_levels(); level <= plan.bands; ++level) {
    const auto pixels_in = [&](const Rect& rect) {
      return squares_of(rect.moved(-area.x, -area.y), 1 << level).area();
    };
    pixels += pixels_in(area);
    for (const Layer& layer : outline.layers) pixels += pixels_in(layer.pixels);
  }
  const std::uint64_t lines = area.width + area.height;
  return (pixels + lines) * sizeof(float4) + sizeof(std::uint16_t) * side * side * outline.total.owners;
}

void SparseBlend::clear() const {
  const Rect& cells = outline_.result_cells;
  const std::size_t coarse_count = levels_[0].pixels.size();
  parallel_for(cells.height, [&](int i) {
    // A level that no blend needs is black, and has no weight.
    std::fill(coarse_ + coarse_count * i / cells.height, coarse_ + coarse_count * (i + 1) / cells.height,
              float4{});
    const Rect rows = cells_.pixels_of({cells.x, cells.y + i, cells.width, 1}).intersection(part_);
    // Later, many cores at once would each fault on a fresh huge page, and each zero it.
    for (int y = rows.y; y < rows.y + rows.height; ++y) *target_at(rows.x, y) = 0;
    for_each_in({cells.x, cells.y + i, cells.width, 1}, [&](int x, int y) {
      const BlendCells::Cell& cell = cells_.at(x, y);
      const Rect pixels = cells_.pixels_of({x, y, 1, 1}).intersection(part_);
      for (int row = pixels.y; row < pixels.y + pixels.height; ++row) {
        if (!cell.is_covered)
          std::memset(target_at(pixels.x, row), 0, pixels.width * target_.shape().pixel_bytes());
        if (cell.needs_owners()) std::fill_n(owners_at(pixels.x, row), pixels.width, 0);
      }
    });
  });
}

// The pixels of one layer's patches, at the levels from 1 to before this one.
int SparseBlend::patch_pixels(int end_level) {
  int pixels = 0;
  for (int level = 1; level < end_level; ++level)
    pixels += ((side >> level) + 2 * rim) * ((side >> level) + 2 * rim);
  return pixels;
}

void SparseBlend::copy_patch(const float4* source, const kernels::Patch& from, float4* target,
                             const Rect& part, const kernels::Patch& to) {
  for (int y = part.y; y < part.y + part.height; ++y) {
    const float4* row = source + kernels::row_start_in(from, y);
    float4* out = target + kernels::row_start_in(to, y) + part.x - to.x;
    if (kernels::contains(from, part.x, y) && part.x + part.width <= from.x + from.width) {
      std::copy_n(row + part.x - from.x, part.width, out);
      continue;
    }
    for (int x = part.x; x < part.x + part.width; ++x, ++out) {
      *out = row[kernels::column_in(from, x)];
      if (!kernels::contains(from, x, y)) out->w = 0;
    }
  }
}

Rect SparseBlend::at_level(const Rect& pixels, int level) const {
  return squares_of(pixels.intersection(area_).moved(-area_.x, -area_.y), 1 << level);
}

Rect SparseBlend::support_of(int x, int y, int level) const {
  return at_level(cells_.pixels_of({x, y, 1, 1}).grown(rim << level), level);
}

float4* SparseBlend::fine_patch(int x, int y, int rank, int level) const {
  const std::size_t slot = outline_.slots_of(x, y).patches + rank;
  return patches_ + slot * patch_pixels(cells_.fine_levels()) + patch_pixels(level);
}

std::uint16_t* SparseBlend::owners_at(int x, int y) const {
  const int column = x - plan_.area.x;
  const int row = y - plan_.area.y;
  const std::size_t slot = outline_.slots_of(column / side, row / side).owners;
  return owners_ + (slot * side + row % side) * side + column % side;
}

void SparseBlend::prefetch_below(const Rect& pixels, int y) const {
  constexpr int rows_ahead = 6;
  constexpr std::size_t cache_line = 64;
  if (y + rows_ahead >= pixels.y + pixels.height) return;
  const std::uint8_t* row = target_at(pixels.x, y + rows_ahead);
  const std::size_t bytes = pixels.width * target_.shape().pixel_bytes();
  for (std::size_t at = 0; at < bytes; at += cache_line) platform::prefetch(row + at);
  platform::prefetch(row + bytes - 1);
}

std::uint8_t* SparseBlend::target_at(int x, int y) const {
  return target_.row(y - part_.y) + (x - part_.x) * target_.shape().pixel_bytes();
}

}  // namespace pixmoor
