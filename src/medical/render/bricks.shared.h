// Empty-space skipping with min-max bricks and a distance map, as in proximity clouds (Cohen and Sheffer,
// "Proximity clouds - an acceleration technique for 3D grid traversal", The Visual Computer, 1994).
// A brick is visible if the transfer function gives opacity to any value between its minimum and maximum. Its
// clearance is the Chebyshev distance to the nearest visible brick, which a ray may leap in one step.
// Values here are levels: the volume's range quantised to 16 bits, which a texture returns as 0 to 1. Bricks
// are cubes in the volume's frame (see stack.shared.h), where rays are straight even if the slices are
// unevenly spaced.
#pragma once

#include "medical/volume/stack.shared.h"

BEGIN_SHARED

CONSTANT int brick_side = 8;
CONSTANT int max_clearance = 16;
CONSTANT int transfer_entries = 2048;

// The number of bricks along each axis.
RECORD(Bricks) {
  int across;
  int down;
  int deep;
};

FUNCTION int brick_along(float at, int count) {
  return clamp(int(at * (1.0f / float(brick_side))), 0, count - 1);
}

FUNCTION int brick_at(Bricks bricks, Vec3f at) {
  return (brick_along(at.z, bricks.deep) * bricks.down + brick_along(at.y, bricks.down)) * bricks.across +
         brick_along(at.x, bricks.across);
}

// The linear map (x - start) * scale: from a value to a level, or from a level to an index into the transfer
// table.
RECORD(Scaling) {
  float start;
  float scale;
};

FUNCTION int level_of_voxel(Stack stack, StackSlice slice, Scaling to_levels, float stored) {
  if (!is_measured(stack, stored)) return 0;
  const float value = stored * slice.slope + slice.intercept;
  return int(clamp((value - to_levels.start) * to_levels.scale, 0.0f, 1.0f) * 65535.0f + 0.5f);
}

FUNCTION int entry_of(Scaling to_entries, float level) {
  return int(clamp((level - to_entries.start) * to_entries.scale + 0.5f, 0.0f, float(transfer_entries - 1)));
}

// A box of voxel indices, whose bounds are all inclusive.
RECORD(VoxelBox) {
  int left;
  int right;
  int top;
  int bottom;
  int first;
  int last;
};

// The voxels that a sample inside a brick can read. The brick's range packs their lowest level into its low
// 16 bits, and their highest level into its high 16 bits.
FUNCTION VoxelBox box_of_brick(IN(StackSlice) table, Stack stack, Bricks bricks, int drift, int brick) {
  const int x = brick % bricks.across * brick_side;
  const int y = brick / bricks.across % bricks.down * brick_side;
  const int z = brick / (bricks.across * bricks.down) * brick_side;
  VoxelBox box;
  box.left = max(x - drift, 0);
  box.right = min(x + brick_side + drift, stack.columns - 1);
  box.top = max(y - drift, 0);
  box.bottom = min(y + brick_side + drift, stack.rows - 1);
  box.first = int(to_indices(table, stack, make_vec3f(0.0f, 0.0f, float(z))).z);
  box.last = min(-int(floor(-to_indices(table, stack, make_vec3f(0.0f, 0.0f, float(z + brick_side))).z)),
                 stack.slices - 1);
  return box;
}

// A brick's clearance before the distance transform: 0 if any level in its range is visible, and otherwise
// the maximum. `visible_prefix[i]` counts the transfer table's entries before i that have any opacity.
FUNCTION int initial_clearance(IN(int) visible_prefix, Scaling to_entries, uint range) {
  // The range is widened by a level on each side, to cover the rounding of the texture filter.
  const int first = entry_of(to_entries, (float(range & 65535u) - 1.0f) / 65535.0f);
  const int last = entry_of(to_entries, (float(range >> 16) + 1.0f) / 65535.0f);
  return AT(visible_prefix, last + 1) > AT(visible_prefix, first) ? 0 : max_clearance;
}

// One pass of the separable Chebyshev distance transform, along an axis of `count` bricks, `stride` apart.
FUNCTION int distance_transform_pass(IN(int) clearances, int stride, int count, int brick) {
  const int at = brick / stride % count;
  int best = AT(clearances, brick);
  for (int away = 1; away < best; ++away) {
    if (at >= away) best = min(best, max(away, AT(clearances, brick - away * stride)));
    if (at + away < count) best = min(best, max(away, AT(clearances, brick + away * stride)));
  }
  return best;
}

END_SHARED
