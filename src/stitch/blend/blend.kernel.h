// The GPU kernels of multi-band blending (see blend.h): REDUCE builds the pyramids, and the collapse blends
// them.
#include "stitch/blend/blend.shared.h"

#define BRIEF_KERNELS

// The binomial filter 1 4 6 4 1.
FUNCTION int binomial(int tap) { return tap == 2 ? 6 : (tap & 1) != 0 ? 4 : 1; }

// Its products are exact, so it gives the same whether or not a compiler fuses them with the sums.
FUNCTION float4 filtered(float4 a, float4 b, float4 c, float4 d, float4 e) {
  return ((a + e) + (c + c) + (b + c + d) * 4.0f) * 0.0625f;
}

FUNCTION float4 colour_of(uint pixel) {
  return float4(float(channel_of(pixel, 0)), float(channel_of(pixel, 1)), float(channel_of(pixel, 2)), 0.0f);
}

// A block of 2 x 2 pixels from even coordinates, row by row. Its pixels share the coarser ones round them.
RECORD(Block) { float4 pixels[4]; };

// Burt and Adelson's EXPAND: interpolates a coarse level at the block over its pixel (x, y), with the taps 1
// 6 1 at even positions and 4 4 at odd ones.
FUNCTION Block expand(IN(float4) pixels, Patch area, int x, int y) {
  float4 lines[6];
  UNROLL
  for (int i = 0; i < 3; ++i) {
    const int row = row_start_in(area, y + i - 1);
    const float4 middle = AT(pixels, row + column_in(area, x));
    const float4 right = AT(pixels, row + column_in(area, x + 1));
    lines[2 * i] = (AT(pixels, row + column_in(area, x - 1)) + right) * 0.125f + middle * 0.75f;
    lines[2 * i + 1] = (middle + right) * 0.5f;
  }
  Block block;
  UNROLL
  for (int i = 0; i < 2; ++i) {
    block.pixels[i] = (lines[i] + lines[4 + i]) * 0.125f + lines[2 + i] * 0.75f;
    block.pixels[2 + i] = (lines[2 + i] + lines[4 + i]) * 0.5f;
  }
  return block;
}

// Whether a rectangle has any of the block over the coarser pixel (x, y).
FUNCTION bool meets_block(Patch area, int x, int y) {
  return 2 * x + 1 >= area.x && 2 * x < area.x + area.width && 2 * y + 1 >= area.y &&
         2 * y < area.y + area.height;
}

// Adds a pixel's Laplacian to a weighted sum. The pixel has its weight in w, and the sum that of all.
FUNCTION float4 with_detail(float4 sum, float4 pixel, float4 expanded) {
  return sum + float4(pixel.x - expanded.x, pixel.y - expanded.y, pixel.z - expanded.z, 1.0f) * pixel.w;
}

// REDUCE from the packed finest level. The taps sum to 256, so two bytes can be filtered exactly in the two
// halves of one word. An invocation writes four pixels of a column, which share the filtered rows.
KERNEL(reduce_finest, GROUP(32, 4), VARIANTS(WORDS, 1, 2), READS(uint, fine), READS(LayerLevel, layers),
       WRITES(float4, coarse), WORK(800)) {
  const LayerLevel layer = AT(layers, GROUP_Z);
  const int top = 4 * GLOBAL_Y;
  if (GLOBAL_X >= layer.coarse.width || top >= layer.coarse.height) return;
  float4 sums[4];
  UNROLL
  for (int y = 0; y < 4; ++y) sums[y] = float4(0.0f, 0.0f, 0.0f, 0.0f);
  UNROLL
  for (int word = 0; word < WORDS; ++word) {
    uint red_blues[11];
    uint green_weights[11];
    UNROLL
    for (int i = 0; i < 11; ++i) {
      const int row = row_start_in(layer.fine, 2 * (layer.coarse.y + top) + i - 2);
      red_blues[i] = green_weights[i] = 0u;
      UNROLL
      for (int k = 0; k < 5; ++k) {
        uint pixel =
            AT(fine, (row + column_in(layer.fine, 2 * (layer.coarse.x + GLOBAL_X) + k - 2)) * WORDS + word);
        // Takes one from a mask that is not 0, since only then does the subtraction not wrap round.
        pixel = min(pixel, pixel - 0x1000000u);
        red_blues[i] += (pixel & 0xFF00FFu) * uint(binomial(k));
        green_weights[i] += ((pixel >> 8) & 0xFF00FFu) * uint(binomial(k));
      }
    }
    UNROLL
    for (int y = 0; y < 4; ++y) {
      uint red_blue = 0u;
      uint green_weight = 0u;
      UNROLL
      for (int i = 0; i < 5; ++i) {
        red_blue += red_blues[2 * y + i] * uint(binomial(i));
        green_weight += green_weights[2 * y + i] * uint(binomial(i));
      }
      sums[y] = sums[y] + float4(float(red_blue & 0xFFFFu), float(green_weight & 0xFFFFu),
                                 float(red_blue >> 16), float(green_weight >> 16)) *
                              (word == 0 ? 1.0f / 256.0f : 1.0f / 65536.0f);
    }
  }
  UNROLL
  for (int y = 0; y < 4; ++y) {
    if (top + y < layer.coarse.height)
      AT(coarse, layer.coarse.offset + (top + y) * layer.coarse.width + GLOBAL_X) = sums[y];
  }
}

KERNEL(reduce_linear, GROUP(32, 8), READS(uint, fine), READS(LayerLevel, layers), WRITES(float4, coarse),
       WORK(400)) {
  const LayerLevel layer = AT(layers, GROUP_Z);
  if (GLOBAL_X >= layer.coarse.width || GLOBAL_Y >= layer.coarse.height) return;
  float4 sum = float4(0.0f, 0.0f, 0.0f, 0.0f);
  for (int i = 0; i < 5; ++i) {
    const int row = row_start_in(layer.fine, 2 * (layer.coarse.y + GLOBAL_Y) + i - 2);
    UNROLL
    for (int k = 0; k < 5; ++k) {
      const int at = 2 * (row + column_in(layer.fine, 2 * (layer.coarse.x + GLOBAL_X) + k - 2));
      float4 pixel = linear_colour(AT(fine, at), AT(fine, at + 1));
      pixel.w = max(pixel.w - 1.0f, 0.0f);
      sum = sum + pixel * (float(binomial(i) * binomial(k)) / 256.0f);
    }
  }
  AT(coarse, layer.coarse.offset + GLOBAL_Y * layer.coarse.width + GLOBAL_X) = sum;
}

// An invocation writes two pixels of a column, which share the filtered rows.
KERNEL(reduce_level, GROUP(16, 4), READS(float4, fine), READS(LayerLevel, layers), WRITES(float4, coarse),
       WORK(300)) {
  const LayerLevel layer = AT(layers, GROUP_Z);
  const int top = 2 * GLOBAL_Y;
  if (GLOBAL_X >= layer.coarse.width || top >= layer.coarse.height) return;
  float4 lines[7];
  UNROLL
  for (int i = 0; i < 7; ++i) {
    const int row = row_start_in(layer.fine, 2 * (layer.coarse.y + top) + i - 2);
    float4 pixels[5];
    UNROLL
    for (int k = 0; k < 5; ++k)
      pixels[k] = AT(fine, row + column_in(layer.fine, 2 * (layer.coarse.x + GLOBAL_X) + k - 2));
    lines[i] = filtered(pixels[0], pixels[1], pixels[2], pixels[3], pixels[4]);
  }
  const int at = layer.coarse.offset + top * layer.coarse.width + GLOBAL_X;
  const float4 lower = filtered(lines[2], lines[3], lines[4], lines[5], lines[6]);
  AT(coarse, at) = filtered(lines[0], lines[1], lines[2], lines[3], lines[4]);
  if (top + 1 < layer.coarse.height) AT(coarse, at + layer.coarse.width) = lower;
}

// Blends one level: the weighted mean of the layers' Laplacians, plus the expanded blend of the coarser
// levels. An invocation takes a block.
KERNEL(collapse_level, GROUP(32, 4), READS(float4, fine), READS(float4, coarse), READS(LayerLevel, layers),
       READS(float4, coarse_blend), WRITES(float4, blend), VALUE(int, count), VALUE(Patch, area),
       VALUE(Patch, coarse_area), WORK(600 + 8.0 * count)) {
  const int x = GLOBAL_X;
  const int y = GLOBAL_Y;
  if (!meets_block(area, x, y)) return;
  const bool is_coarsest = coarse_area.width == 0;
  Block none;
  UNROLL
  for (int k = 0; k < 4; ++k) none.pixels[k] = float4(0.0f, 0.0f, 0.0f, 0.0f);
  // Each pixel has the sum of its weights in w.
  Block sums = none;
  for (int i = 0; i < count; ++i) {
    if (!meets_block(AT(layers, i).fine, x, y)) continue;
    const LayerLevel layer = AT(layers, i);
    Block own;
    float heaviest = 0.0f;
    UNROLL
    for (int k = 0; k < 4; ++k) {
      own.pixels[k] =
          AT(fine, row_start_in(layer.fine, 2 * y + k / 2) + column_in(layer.fine, 2 * x + k % 2));
      own.pixels[k].w = contains(layer.fine, 2 * x + k % 2, 2 * y + k / 2)
                            ? own.pixels[k].w + (is_coarsest ? weight_epsilon : 0.0f)
                            : 0.0f;
      heaviest = max(heaviest, own.pixels[k].w);
    }
    if (heaviest == 0.0f) continue;
    Block smooth_part = none;
    if (!is_coarsest) smooth_part = expand(coarse, layer.coarse, x, y);
    // A pixel without weight adds 0. Skipping it aborts the compiler of PoCL 6.
    UNROLL
    for (int k = 0; k < 4; ++k)
      sums.pixels[k] = with_detail(sums.pixels[k], own.pixels[k], smooth_part.pixels[k]);
  }
  Block blended = none;
  if (!is_coarsest) blended = expand(coarse_blend, coarse_area, x, y);
  UNROLL
  for (int k = 0; k < 4; ++k) {
    if (!contains(area, 2 * x + k % 2, 2 * y + k / 2)) continue;
    const float4 sum = sums.pixels[k];
    const float4 value = sum * (sum.w > 0.0f ? 1.0f / sum.w : 0.0f) + blended.pixels[k];
    AT(blend, (2 * y + k / 2) * area.width + 2 * x + k % 2) = float4(value.x, value.y, value.z, 0.0f);
  }
}

FUNCTION uint stored_value(int format, float value) {
  if (format == layer_f16) return to_half(clamp(value, 0.0f, largest_half));
  const float unit = format == layer_u16 ? 256.0f : 1.0f;
  return uint(clamp(value * unit + 0.5f, 0.0f, 256.0f * unit - 1.0f));
}

FUNCTION uint one_past_a_byte() { return 256u; }
#define IS_BYTE(type) (int(type(one_past_a_byte())) == 0)

// Blends the finest level and writes the target, a block for each invocation. Where no layer has weight, the
// first layer that covers the pixel is used. A target of f16 is written as u16.
KERNEL(collapse_finest, GROUP(32, 4), VARIANTS(PIXEL, u8, u16), READS(uint, fine), READS(float4, coarse),
       READS(LayerLevel, layers), READS(float4, coarse_blend), WRITES(PIXEL, target), VALUE(int, count),
       VALUE(Patch, area), VALUE(Patch, coarse_area), VALUE(int, target_pitch), VALUE(int, channels),
       VALUE(int, given_format), WORK(600 + 8.0 * count)) {
  // For u8 this is a constant, so the other formats cost it nothing.
  const int format = IS_BYTE(PIXEL) ? layer_u8 : given_format;
  const int x = (area.x >> 1) + GLOBAL_X;
  const int y = (area.y >> 1) + GLOBAL_Y;
  if (!meets_block(area, x, y)) return;
  // Each pixel has the sum of its weights in w.
  Block sums;
  UNROLL
  for (int k = 0; k < 4; ++k) sums.pixels[k] = float4(0.0f, 0.0f, 0.0f, 0.0f);
  bool has_gap = true;
  for (int pass = 0; pass < 2 && has_gap; ++pass) {
    for (int i = 0; i < count; ++i) {
      if (!meets_block(AT(layers, i).fine, x, y)) continue;
      const LayerLevel layer = AT(layers, i);
      Block own;
      float heaviest = 0.0f;
      UNROLL
      for (int k = 0; k < 4; ++k) {
        const int at = (row_start_in(layer.fine, 2 * y + k / 2) + column_in(layer.fine, 2 * x + k % 2)) *
                       words_of(format);
        float4 value = colour_of(AT(fine, at));
        if (format == layer_u16) value = value + colour_of(AT(fine, at + 1)) * (1.0f / 256.0f);
        if (format == layer_f16) value = linear_colour(AT(fine, at), AT(fine, at + 1));
        const bool counts =
            contains(layer.fine, 2 * x + k % 2, 2 * y + k / 2) && (pass == 0 || sums.pixels[k].w == 0.0f);
        value.w = counts ? float(top_byte(AT(fine, at)) - 1 + pass) : 0.0f;
        own.pixels[k] = value;
        heaviest = max(heaviest, value.w);
      }
      if (heaviest == 0.0f) continue;
      const Block smooth_part = expand(coarse, layer.coarse, x, y);
      UNROLL
      for (int k = 0; k < 4; ++k) {
        if (own.pixels[k].w > 0.0f)
          sums.pixels[k] = with_detail(sums.pixels[k], own.pixels[k], smooth_part.pixels[k]);
      }
    }
    has_gap = min(min(sums.pixels[0].w, sums.pixels[1].w), min(sums.pixels[2].w, sums.pixels[3].w)) == 0.0f;
  }
  const Block blended = expand(coarse_blend, coarse_area, x, y);
  UNROLL
  for (int k = 0; k < 4; ++k) {
    if (!contains(area, 2 * x + k % 2, 2 * y + k / 2)) continue;
    const float total = sums.pixels[k].w;
    float4 colour = float4(0.0f, 0.0f, 0.0f, 0.0f);
    if (total > 0.0f) colour = sums.pixels[k] * fast_divide(1.0f, total) + blended.pixels[k];
    const int at = (2 * y + k / 2 - area.y) * target_pitch + (2 * x + k % 2 - area.x) * channels;
    AT(target, at) = PIXEL(stored_value(format, colour.x));
    AT(target, at + 1) = PIXEL(stored_value(format, colour.y));
    AT(target, at + 2) = PIXEL(stored_value(format, colour.z));
    const float opaque = format == layer_f16 ? 1.0f : 256.0f;
    if (channels == 4) AT(target, at + 3) = PIXEL(stored_value(format, total > 0.0f ? opaque : 0.0f));
  }
}
