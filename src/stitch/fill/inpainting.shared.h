#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

// Lengths are in cells of the small copy of the panorama, at the level in question.
CONSTANT int patch_radius = 3;
CONSTANT int texture_reach = 72;    // How far texture is continued into a hole, at the finest level.
CONSTANT int longest_offset = 104;  // How far away it may come from.
CONSTANT int smooth_cell = 4;       // The smooth continuation is found at every fourth cell.
CONSTANT int no_offset = 128 * 257;
CONSTANT float no_match = 1.0e30f;

// One level of the pyramid. A cell holds its colour, and in w its distance from the nearest cell that a photo
// saw. That is negative inside the photos, where it is the distance from the nearest hole.
RECORD(FillLevel) {
  int width;
  int height;
  int wraps;
  int shrink;  // This level's cells are that many of the finest level's wide.
};

// A stretch of a hole's edge.
RECORD(EdgeSample) {
  float place[3];    // On the unit sphere, or on the plane of a flat scene.
  float inwards[3];  // Into the hole. Its length is the sample's weight.
  float colour[3];
};
BUFFER_OF(EdgeSample)

// How the full-size pixels round a cell are made up.
RECORD(FillCell) {
  float smooth_colour[3];
  float correction[3];  // Added to the texture.
  float texture_share;
  float depth;
  float outwards[2];  // The direction in which the depth falls, towards the photos.
  int offset;
};
BUFFER_OF(FillCell)

FUNCTION int pack_offset(int x, int y) { return no_offset + x + 256 * y; }
FUNCTION int offset_x(int offset) { return offset % 256 - 128; }
FUNCTION int offset_y(int offset) { return offset / 256 - 128; }

FUNCTION int fill_index(FillLevel level, int x, int y) {
  const int column = level.wraps != 0 ? (x + 8 * level.width) % level.width : clamp(x, 0, level.width - 1);
  return clamp(y, 0, level.height - 1) * level.width + column;
}

// The mean of the edge's colours, each weighted by the angle that it fills as seen from the place, over its
// squared distance. Being found on the sphere, it has no seam at the wrap and no pinch at a pole.
FUNCTION float4 smooth_continuation(IN(EdgeSample) edge, int count, float4 place, float least_squared) {
  float sums[3];
  float total = 1.0e-30f;
  UNROLL
  for (int c = 0; c < 3; ++c) sums[c] = 0.0f;
  for (int i = 0; i < count && place.w != 0.0f; ++i) {
    const EdgeSample one = AT(edge, i);
    const float x = place.x - one.place[0];
    const float y = place.y - one.place[1];
    const float z = place.z - one.place[2];
    const float squared = x * x + y * y + z * z + least_squared;
    const float facing = x * one.inwards[0] + y * one.inwards[1] + z * one.inwards[2];
    const float size =
        one.inwards[0] * one.inwards[0] + one.inwards[1] * one.inwards[1] + one.inwards[2] * one.inwards[2];
    const float weight =
        (max(facing, 0.0f) + sqrt(size * (least_squared + 1.0e-4f * squared))) / (squared * squared);
    total += weight;
    UNROLL
    for (int c = 0; c < 3; ++c) sums[c] += weight * one.colour[c];
  }
  return float4(sums[0] / total, sums[1] / total, sums[2] / total, 0.0f);
}

FUNCTION float4 add_colour(float4 sum, float4 colour, float weight) {
  return float4(sum.x + weight * colour.x, sum.y + weight * colour.y, sum.z + weight * colour.z,
                sum.w + weight);
}

// The cell, with the smooth continuation as its colour if it lies in a hole.
FUNCTION float4 continued_cell(float4 cell, IN(float4) smooth_colours, FillLevel coarse, FillLevel level,
                               int x, int y) {
  if (cell.w < 0.0f) return cell;
  const float across = (float(x) + 0.5f) * float(coarse.width) / float(level.width) - 0.5f;
  const float down = (float(y) + 0.5f) * float(coarse.height) / float(level.height) - 0.5f;
  float4 sum = float4(0.0f, 0.0f, 0.0f, 0.0f);
  UNROLL
  for (int i = 0; i < 4; ++i) {
    const float column = floor(across) + float(i % 2);
    const float row = floor(down) + float(i >> 1);
    sum = add_colour(sum, AT(smooth_colours, fill_index(coarse, int(column), int(row))),
                     (1.0f - fabs(column - across)) * (1.0f - fabs(row - down)));
  }
  return float4(sum.x, sum.y, sum.z, cell.w);
}

FUNCTION float4 halved_cell(IN(float4) finer, FillLevel fine, int x, int y) {
  float4 sum = float4(0.0f, 0.0f, 0.0f, 0.0f);
  float depth = -no_match;
  UNROLL
  for (int i = 0; i < 4; ++i) {
    const float4 cell = AT(finer, fill_index(fine, 2 * x + i % 2, 2 * y + i / 2));
    sum = add_colour(sum, cell, 0.25f);
    depth = max(depth, cell.w);
  }
  return float4(sum.x, sum.y, sum.z, 0.5f * depth);
}

// Whether a patch round a cell at that depth has a part in the texture that is made up.
FUNCTION bool needs_patch(FillLevel level, float depth) {
  const int reach = texture_reach / level.shrink + patch_radius;
  return depth > -float(patch_radius + 1) && depth < float(reach);
}

// Whether the offset leads to a patch that the photos saw whole. It never crosses the wrap, as a tile cannot.
FUNCTION bool is_source(IN(float4) cells, FillLevel level, int x, int y, int offset) {
  const int column = x + offset_x(offset);
  const int row = y + offset_y(offset);
  const int longest = longest_offset / level.shrink;
  return abs(column - x) <= longest && abs(row - y) <= longest && column >= patch_radius &&
         row >= patch_radius && column < level.width - patch_radius && row < level.height - patch_radius &&
         AT(cells, row * level.width + column).w < -1.5f * float(patch_radius);
}

// Cells near the photos count for more, so that their structures grow into the hole.
FUNCTION float confidence_at(float depth) { return 1.0f / (1.0f + max(depth, 0.0f) * max(depth, 0.0f)); }

FUNCTION float patch_cost(IN(float4) cells, IN(float4) estimate, FillLevel level, int x, int y, int offset,
                          float to_beat) {
  if (!is_source(cells, level, x, y, offset)) return no_match;
  const int source = (y + offset_y(offset)) * level.width + x + offset_x(offset);
  // Among equal patches the nearest wins, which keeps a sky's gradient.
  const float distance_share =
      float(abs(offset_x(offset)) + abs(offset_y(offset))) * float(level.shrink) / float(longest_offset);
  const float factor = 1.0f + 0.3f * distance_share;
  const bool is_inside = x >= patch_radius && x < level.width - patch_radius;
  float cost = 0.0f;
  for (int dy = -patch_radius; dy <= patch_radius && cost * factor < to_beat; ++dy) {
    const int row = clamp(y + dy, 0, level.height - 1) * level.width;
    UNROLL
    for (int dx = -patch_radius; dx <= patch_radius; ++dx) {
      const float4 a = AT(estimate, is_inside ? row + x + dx : fill_index(level, x + dx, y + dy));
      const float4 b = AT(cells, source + dy * level.width + dx);
      cost += a.w * ((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z));
    }
  }
  return cost * factor;
}

FUNCTION uint mixed_bits(uint bits) {
  bits = (bits ^ (bits >> 16)) * 0x45D9F3Bu;
  bits = (bits ^ (bits >> 16)) * 0x45D9F3Bu;
  return bits ^ (bits >> 16);
}

// One round of PatchMatch for a cell: it tries the offsets of the cells `jump` away, and then random ones
// ever nearer to its best. The estimate has each cell's confidence in w.
FUNCTION int better_offset(IN(float4) cells, IN(float4) estimate, IN(int) offsets, FillLevel level, int x,
                           int y, int jump, int radius, int seed) {
  const int index = y * level.width + x;
  if (!needs_patch(level, AT(cells, index).w)) return no_offset;
  int best = AT(offsets, index);
  float least = patch_cost(cells, estimate, level, x, y, best, no_match);
  for (int side = 0; side < 4; ++side) {
    const int step_size = side % 2 == 0 ? jump : -jump;
    const int other =
        AT(offsets, fill_index(level, side < 2 ? x + step_size : x, side < 2 ? y : y + step_size));
    if (other == best) continue;
    const float cost = patch_cost(cells, estimate, level, x, y, other, least);
    if (cost >= least) continue;
    least = cost;
    best = other;
  }
  // A random offset must be clearly better, since large pieces keep their texture.
  least *= 0.8f;
  uint bits = uint(index) * 977u + uint(seed);
  for (int reach = least > 0.5f * no_match ? longest_offset / level.shrink : radius; reach > 0;
       reach = reach * 2 / 3) {
    bits = mixed_bits(bits + 1u);
    const int other =
        pack_offset(clamp(offset_x(best) + int((bits & 65535u) % uint(2 * reach + 1)) - reach, -127, 127),
                    clamp(offset_y(best) + int((bits >> 16) % uint(2 * reach + 1)) - reach, -127, 127));
    const float cost = patch_cost(cells, estimate, level, x, y, other, least);
    if (cost >= least) continue;
    least = cost;
    best = other;
  }
  return best;
}

// The mean of what the patches that hold a cell propose for it, with its confidence in w.
FUNCTION float4 voted_cell(IN(float4) cells, IN(int) offsets, FillLevel level, int x, int y) {
  const float4 own = AT(cells, y * level.width + x);
  float4 sum = add_colour(float4(0.0f, 0.0f, 0.0f, 0.0f), own, 1.0e-6f);
  for (int i = 0;
       i < (2 * patch_radius + 1) * (2 * patch_radius + 1) && own.w > 0.0f && needs_patch(level, own.w);
       ++i) {
    const int dx = i % (2 * patch_radius + 1) - patch_radius;
    const int dy = i / (2 * patch_radius + 1) - patch_radius;
    if (y + dy < 0 || y + dy >= level.height || (level.wraps == 0 && (x + dx < 0 || x + dx >= level.width)))
      continue;
    const int centre = fill_index(level, x + dx, y + dy);
    const int offset = AT(offsets, centre);
    if (!is_source(cells, level, centre % level.width, y + dy, offset)) continue;
    sum = add_colour(sum, AT(cells, centre + (offset_y(offset) - dy) * level.width + offset_x(offset) - dx),
                     confidence_at(AT(cells, centre).w));
  }
  return float4(sum.x / sum.w, sum.y / sum.w, sum.z / sum.w, confidence_at(own.w));
}

FUNCTION int doubled_offset(IN(int) coarser, FillLevel coarse, int x, int y) {
  const int offset = AT(coarser, y / 2 * coarse.width + x / 2);
  return pack_offset(clamp(2 * offset_x(offset), -127, 127), clamp(2 * offset_y(offset), -127, 127));
}

// `row_share` is less than 1 near a pole, where copied texture would be pinched.
FUNCTION FillCell finished_cell(IN(float4) cells, IN(float4) estimate, IN(int) offsets, FillLevel level,
                                int x, int y, float row_share) {
  const int index = y * level.width + x;
  const float4 own = AT(cells, index);
  const float faded = clamp(2.2f * (1.0f - own.w / float(texture_reach)), 0.0f, 1.0f);
  FillCell cell;
  cell.offset = AT(offsets, index);
  cell.depth = own.w;
  cell.outwards[0] = AT(cells, fill_index(level, x - 3, y)).w - AT(cells, fill_index(level, x + 3, y)).w;
  cell.outwards[1] = AT(cells, fill_index(level, x, y - 3)).w - AT(cells, fill_index(level, x, y + 3)).w;
  const bool has_texture = needs_patch(level, own.w) && is_source(cells, level, x, y, cell.offset);
  cell.texture_share = has_texture ? faded * faded * (3.0f - 2.0f * faded) * row_share : 0.0f;
  float4 sum = float4(0.0f, 0.0f, 0.0f, 1.0e-6f);
  for (int i = 0; i < 25 && has_texture; ++i) {
    const float4 wanted = AT(estimate, fill_index(level, x + i % 5 - 2, y + i / 5 - 2));
    const float4 copied = AT(
        cells, index + (offset_y(cell.offset) + i / 5 - 2) * level.width + offset_x(cell.offset) + i % 5 - 2);
    sum = add_colour(sum, float4(wanted.x - copied.x, wanted.y - copied.y, wanted.z - copied.z, 0.0f),
                     wanted.w);
  }
  cell.smooth_colour[0] = own.x;
  cell.smooth_colour[1] = own.y;
  cell.smooth_colour[2] = own.z;
  cell.correction[0] = sum.x / sum.w;
  cell.correction[1] = sum.y / sum.w;
  cell.correction[2] = sum.z / sum.w;
  return cell;
}

END_SHARED
