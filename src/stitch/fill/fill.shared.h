#pragma once

#include "stitch/blend/layer.shared.h"
#include "stitch/fill/inpainting.shared.h"

BEGIN_SHARED

CONSTANT float filled_opacity = 254.0f / 255.0f;
CONSTANT float mending_cells = 5.0f;  // How far from the edge a step there is spread.

// A rendered part of the panorama, as packed RGBA, and where it lies in the part that is filled.
RECORD(FillSource) {
  int x;
  int y;
  int width;
  int height;
  int format;  // One of layer.shared.h's.
  float white;
  float cell_width;  // In pixels.
  float cell_height;
};

// The four stored values of a pixel. For half floats they are bits.
FUNCTION float4 stored_pixel(IN(uint) pixels, int format, int index) {
  const uint first = AT(pixels, index * words_of(format));
  if (format == layer_u8)
    return float4(float(channel_of(first, 0)), float(channel_of(first, 1)), float(channel_of(first, 2)),
                  float(top_byte(first)));
  const uint second = AT(pixels, 2 * index + 1);
  return float4(float(first & 65535u), float(first >> 16), float(second & 65535u), float(second >> 16));
}

// Colours are compared and mixed as levels from 0 to 1. Those of linear light are its square root.
FUNCTION float to_fill_level(FillSource source, float stored) {
  return source.format == layer_f16 ? sqrt(from_half(uint(stored))) : stored / source.white;
}

FUNCTION float from_fill_level(FillSource source, float level) {
  if (source.format == layer_f16) return float(to_half(min(max(level, 0.0f) * level, largest_half)));
  return floor(clamp(level, 0.0f, 1.0f) * source.white + 0.5f);
}

FUNCTION float4 fill_levels(FillSource source, float4 stored) {
  return float4(to_fill_level(source, stored.x), to_fill_level(source, stored.y),
                to_fill_level(source, stored.z), stored.w);
}

// The levels of a pixel of the source. Their w is 0 if no photo saw it, or it lies outside.
FUNCTION float4 seen_levels(IN(uint) pixels, FillSource source, int x, int y) {
  if (x < 0 || x >= source.width || y < 0 || y >= source.height) return float4(0.0f, 0.0f, 0.0f, 0.0f);
  return fill_levels(source, stored_pixel(pixels, source.format, y * source.width + x));
}

FUNCTION int nearest_whole(float value) { return int(floor(value + 0.5f)); }

// A blend of what the four cells round a pixel propose for it.
FUNCTION float4 proposed_levels(IN(uint) pixels, FillSource source, IN(FillCell) cells, FillLevel level,
                                int x, int y) {
  const float across = (float(source.x + x) + 0.5f) / source.cell_width - 0.5f;
  const float down = (float(source.y + y) + 0.5f) / source.cell_height - 0.5f;
  float4 sum = float4(0.0f, 0.0f, 0.0f, 0.0f);
  for (int i = 0; i < 4; ++i) {
    const float column = floor(across) + float(i % 2);
    const float row = floor(down) + float(i >> 1);
    const float weight = (1.0f - fabs(column - across)) * (1.0f - fabs(row - down));
    const FillCell cell = AT(cells, fill_index(level, int(column), int(row)));
    const int from_x = x + nearest_whole(float(offset_x(cell.offset)) * source.cell_width);
    const int from_y = y + nearest_whole(float(offset_y(cell.offset)) * source.cell_height);
    float share = 0.0f;
    if (cell.texture_share > 0.0f) {
      const float4 copied = seen_levels(pixels, source, from_x, from_y);
      share = copied.w > 0.0f ? cell.texture_share : 0.0f;
      sum = add_colour(sum,
                       float4(copied.x + cell.correction[0], copied.y + cell.correction[1],
                              copied.z + cell.correction[2], 0.0f),
                       weight * share);
    }
    sum = add_colour(sum, float4(cell.smooth_colour[0], cell.smooth_colour[1], cell.smooth_colour[2], 0.0f),
                     weight * (1.0f - share));
  }
  return sum;
}

// What the proposals lack at the nearest edge of the photos, fading with the distance from it. It is averaged
// over a stretch as long as that distance, so it behaves as the membrane of seamless cloning does.
FUNCTION float4 edge_correction(IN(uint) pixels, FillSource source, IN(FillCell) cells, FillLevel level,
                                int x, int y) {
  float4 sum = float4(0.0f, 0.0f, 0.0f, 0.0f);
  const FillCell cell = AT(cells, fill_index(level, int((float(source.x + x) + 0.5f) / source.cell_width),
                                             int((float(source.y + y) + 0.5f) / source.cell_height)));
  const float size = sqrt(cell.outwards[0] * cell.outwards[0] + cell.outwards[1] * cell.outwards[1]);
  if (cell.depth > mending_cells + 2.0f || size == 0.0f) return sum;
  const float dx = cell.outwards[0] / size;
  const float dy = cell.outwards[1] / size;
  const float reach = mending_cells * source.cell_width;
  float away = 1.0f;
  while (away < reach &&
         seen_levels(pixels, source, x + nearest_whole(dx * away), y + nearest_whole(dy * away)).w == 0.0f)
    away += 1.0f + 0.05f * away;
  for (int i = 0; i < 6 && away < reach; ++i) {
    const float aside = 0.4f * (float(i) - 2.5f) * (away + 1.0f);
    const float ahead = away * (i % 2 == 0 ? 1.1f : 1.3f) + 0.5f;
    const int column = x + nearest_whole(dx * ahead - dy * aside);
    const int row = y + nearest_whole(dy * ahead + dx * aside);
    const float4 seen = seen_levels(pixels, source, column, row);
    if (seen.w == 0.0f) continue;
    sum = add_colour(add_colour(sum, seen, 1.0f), proposed_levels(pixels, source, cells, level, column, row),
                     -1.0f);
    sum.w += 1.0f;
  }
  const float left = max(1.0f - (away - 1.0f) / max(reach - 1.0f, 0.5f), 0.0f);
  return add_colour(float4(0.0f, 0.0f, 0.0f, 0.0f), sum, left * left / max(sum.w, 1.0f));
}

// The stored values of a pixel of the source: its own if a photo saw it, and otherwise those that are made
// up.
FUNCTION float4 filled_pixel(IN(uint) pixels, FillSource source, IN(FillCell) cells, FillLevel level, int x,
                             int y) {
  const float4 own = stored_pixel(pixels, source.format, y * source.width + x);
  if (own.w > 0.0f) return own;
  const float4 sum = add_colour(proposed_levels(pixels, source, cells, level, x, y),
                                edge_correction(pixels, source, cells, level, x, y), 1.0f);
  // Dither keeps a smooth sky of 8 bits from showing bands.
  const uint bits = mixed_bits(uint(source.y + y) * 65599u + uint(source.x + x));
  const float dither = source.format == layer_u8 ? (float(bits & 255u) - 127.5f) / 65536.0f : 0.0f;
  const float opacity = source.format == layer_f16  ? float(to_half(filled_opacity))
                        : source.format == layer_u8 ? 254.0f
                                                    : 254.0f * 257.0f;
  return float4(from_fill_level(source, sum.x + dither), from_fill_level(source, sum.y + dither),
                from_fill_level(source, sum.z + dither), opacity);
}

END_SHARED
