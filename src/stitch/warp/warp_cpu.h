// The inverse warp (see warp.h) on the CPU.
#pragma once

#include "base/integer_math.h"
#include "stitch/warp/warp.h"

namespace pixmoor {

/// The CPU warps whole blocks of the canvas, each two cells of a mesh wide and one high.
inline constexpr int mesh_step = 8;
inline constexpr int warp_block_width = 2 * mesh_step;

/// The blocks that hold a rectangle.
inline Rect warp_blocks_of(const Rect& area) {
  const int left = round_down(area.x, warp_block_width);
  const int top = round_down(area.y, mesh_step);
  return {left, top, round_up(area.x + area.width, warp_block_width) - left,
          round_up(area.y + area.height, mesh_step) - top};
}

/// The columns and rows that warping a rectangle reads: those of its blocks' nodes, and of their neighbours.
inline Rect lines_for_warping(const Rect& area) { return warp_blocks_of(area).grown(mesh_step + 1); }

/// The arguments of a warp, in host memory. It refers to what it is made from.
struct HostWarp {
  HostWarp(Stream& stream, const WarpSource& source, const DirectionTable& directions, const Rect& area,
           const SeamMask& seam_mask);

  const kernels::float4& column(int x) const { return columns[x - lines.x]; }
  const kernels::float4& row(int y) const { return rows[y - lines.y]; }

  Image photo;
  Image mask;
  kernels::WarpParameters parameters;
  const float* nodes;
  ElementType layer_type;
  Rect lines;
  const kernels::float4* columns;
  const kernels::float4* rows;
  const int* labels;
  int grid_width;
  int label;
  Rect within;
};

/// Warps a part of the area on this thread. `target` is the part's first pixel, and `pitch` counts pixels.
void warp_part_cpu(const HostWarp& warp, const Rect& part, std::uint32_t* target, int pitch);

/// Warps the area on all cores.
void warp_layer_cpu(const HostWarp& warp, const Rect& area, std::uint32_t* target);

}  // namespace pixmoor
