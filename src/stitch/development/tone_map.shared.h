// Renders one pixel of coded light for a display, by slicing a bilateral grid of gains (Chen, Paris and
// Durand, "Real-time Edge-Aware Image Processing with the Bilateral Grid", 2007).
#pragma once

#include "camera/displacement.shared.h"
#include "colour/curve.shared.h"
#include "stitch/photometry/tone.shared.h"

BEGIN_SHARED

RECORD(ToneMap) {
  Tone tone;  // with the grid, it takes the photo's levels to those at which 255 is the display's white
  int width;
  int height;
  int channels;  // 1 or 3; the target has 3
  int pitch;
  float centre_x;
  float centre_y;
  float squared_half_diagonal;
  // The grid spans the photo. Each node has a gain for each bin of brightness.
  int columns;
  int rows;
  int bins;
  float bin_scale;  // the logarithm of a brightness, times this and plus the next, is its bin
  float bin_shift;
  float
      whitening;  // how fast a highlight fades to white as it is compressed, so that it still looks brighter
  float white;    // the target's largest value
};
BUFFER_OF(ToneMap)

// The brightest channel counts for much, or a deep blue sky would be taken for a shadow and pushed out of
// range.
FUNCTION float brightness_of(float4 gains, float4 levels) {
  const float4 colour = float4(levels.x * gains.x, levels.y * gains.y, levels.z * gains.z, 0.0f);
  return max(0.6f * (0.25f * (colour.x + colour.z) + 0.5f * colour.y) + 0.4f * brightest_of(colour), 1e-3f);
}

FUNCTION float4 gains_of_pixel(ToneMap map, float x, float y) {
  const float across = x - map.centre_x;
  const float down = y - map.centre_y;
  return total_gains(map.tone,
                     falloff_gain(map.tone, (across * across + down * down) / map.squared_half_diagonal),
                     float4(1.0f, 1.0f, 1.0f, 0.0f));
}

// `numbers` has the table that encodes the result, and then the grid.
FUNCTION float grid_gain(ToneMap map, IN(float) numbers, float x, float y, float brightness) {
  const float4 cell =
      displacement_cell(map.columns, map.rows, (x + 0.5f) / float(map.width), (y + 0.5f) / float(map.height));
  const float place = clamp(log(brightness) * map.bin_scale + map.bin_shift, 0.0f, float(map.bins - 1));
  const int bin = min(int(place), map.bins - 2);
  float gains[2];
  UNROLL
  for (int i = 0; i < 2; ++i) {
    const int upper = curve_steps + 1 + int(cell.x) * map.bins + bin + i;
    const int lower = upper + map.columns * map.bins;
    gains[i] = bilinear(cell, AT(numbers, upper), AT(numbers, upper + map.bins), AT(numbers, lower),
                        AT(numbers, lower + map.bins));
  }
  return gains[0] + (place - float(bin)) * (gains[1] - gains[0]);
}

// Truncating the result rounds it.
FUNCTION float shown_value(ToneMap map, IN(float) numbers, float level) {
  return curve_at(numbers, 0, level * (1.0f / 255.0f)) * map.white + 0.5f;
}

// The values are of u16.
FUNCTION float4 mapped_colour(ToneMap map, IN(float) numbers, float x, float y, float4 values) {
  const float4 levels =
      float4(values.x * (1.0f / 257.0f), values.y * (1.0f / 257.0f), values.z * (1.0f / 257.0f), 0.0f);
  const float4 own = gains_of_pixel(map, x, y);
  const float gain = grid_gain(map, numbers, x, y, brightness_of(own, levels));
  const float4 gains = float4(own.x * gain, own.y * gain, own.z * gain, 0.0f);
  const float4 toned = apply_tone(map.tone, gains, levels);
  const float peak = min(brightest_of(toned), 255.0f);
  const float unbent = max(max(levels.x * gains.x, levels.y * gains.y), max(levels.z * gains.z, 1.0f));
  const float faded = clamp(map.whitening * (1.0f - max(peak, 1.0f) / unbent), 0.0f, 1.0f);
  return float4(shown_value(map, numbers, toned.x + faded * (peak - toned.x)),
                shown_value(map, numbers, toned.y + faded * (peak - toned.y)),
                shown_value(map, numbers, toned.z + faded * (peak - toned.z)), 0.0f);
}

END_SHARED
