// What lets rays pass over empty space. Values here are levels: 16 bits over the volume's range, which read
// as 0 to 1. Bricks are cubes in the volume's frame, where a ray is straight whatever the gaps.
#pragma once

#include "medical/stack.shared.h"

BEGIN_SHARED

CONSTANT int brick_side = 8;
CONSTANT int max_clearance = 16;
CONSTANT int transfer_entries = 2048;

RECORD(Bricks) {
  int across;
  int down;
  int deep;
};

// From a value to a level, or from a level to an entry of the transfer table.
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

// The lowest level, and in the upper half the highest, of the voxels that samples in a brick can touch.
FUNCTION uint range_of_brick(IN(u16) levels, IN(StackSlice) table, Stack stack, Bricks bricks, int drift,
                             int brick) {
  const int left = brick % bricks.across * brick_side;
  const int top = brick / bricks.across % bricks.down * brick_side;
  const float z = float(brick / (bricks.across * bricks.down) * brick_side);
  const int first = int(to_indices(table, stack, make_place(0.0f, 0.0f, z)).z);
  const int last = -int(floor(-to_indices(table, stack, make_place(0.0f, 0.0f, z + float(brick_side))).z));
  uint low = 65535u;
  uint high = 0u;
  for (int k = first; k <= min(last, stack.slices - 1); ++k) {
    for (int y = max(top - drift, 0); y <= min(top + brick_side + drift, stack.rows - 1); ++y) {
      for (int x = max(left - drift, 0); x <= min(left + brick_side + drift, stack.columns - 1); ++x) {
        const uint level = uint(AT(levels, (k * stack.rows + y) * stack.columns + x));
        low = min(low, level);
        high = max(high, level);
      }
    }
  }
  return low | (high << 16);
}

// 0 if anything in that range can be seen. `seen` counts the entries before each that are not clear.
FUNCTION int own_clearance(IN(int) seen, Scaling to_entries, uint range) {
  // A level more on each side covers the rounding of the filter.
  const int first = entry_of(to_entries, (float(range & 65535u) - 1.0f) / 65535.0f);
  const int last = entry_of(to_entries, (float(range >> 16) + 1.0f) / 65535.0f);
  return AT(seen, last + 1) > AT(seen, first) ? 0 : max_clearance;
}

// One axis of the chessboard distance to the nearest brick that can be seen.
FUNCTION int spread_clearance(IN(int) clearances, int stride, int count, int brick) {
  const int at = brick / stride % count;
  int best = AT(clearances, brick);
  for (int away = 1; away < best; ++away) {
    if (at >= away) best = min(best, max(away, AT(clearances, brick - away * stride)));
    if (at + away < count) best = min(best, max(away, AT(clearances, brick + away * stride)));
  }
  return best;
}

END_SHARED
