#pragma once

#include "imgproc/geometry/sampling.shared.h"

// A GPU converts between floats and narrow integers in a slow unit, so the next two helpers convert less.
// This one rounds by adding 1.5 * 2^23, which leaves the nearest integer in the float's lowest bits.
FUNCTION int nearest_whole(Limits limits, float value) {
  return float_bits(clamp(value, limits.low, limits.high) + 12582912.0f) - 0x4B400000;
}
// The difference of two elements of `source`. Integers are subtracted before they are converted.
#define RISE_TO(at, base)                                            \
  (IS_FLOAT(PIXEL) ? float(AT(source, at)) - float(AT(source, base)) \
                   : float(int(AT(source, at)) - int(AT(source, base))))

// Interpolates the first `count` channels of `source` at (place_x, place_y) into `sums`. A pixel has
// `channels` elements. The caller must have `source`, `from` and `border_rule` in scope. In a batch,
// `from` describes one picture, and GROUP_Z says which.
#define SAMPLE_SOURCE(sums, count, channels, taps, place_x, place_y)                                        \
  {                                                                                                         \
    const int left = first_tap(taps, place_x);                                                              \
    const int top = first_tap(taps, place_y);                                                               \
    if (left >= 0 && top >= 0 && left + taps <= from.width && top + taps <= from.height) {                  \
      const int first = (GROUP_Z * from.height + top) * from.pitch + left * channels;                       \
      UNROLL                                                                                                \
      for (int c = 0; c < count; ++c) sums[c] = float(AT(source, first + c));                               \
      UNROLL                                                                                                \
      for (int tap = 1; tap < taps * taps; ++tap) {                                                         \
        const float weight = tap_weight(taps, tap % taps, place_x) * tap_weight(taps, tap / taps, place_y); \
        const int at = first + tap / taps * from.pitch + tap % taps * channels;                             \
        UNROLL                                                                                              \
        for (int c = 0; c < count; ++c) sums[c] += weight * RISE_TO(at + c, first + c);                     \
      }                                                                                                     \
    } else {                                                                                                \
      UNROLL                                                                                                \
      for (int c = 0; c < count; ++c) sums[c] = 0.0f;                                                       \
      for (int tap = 0; tap < taps * taps; ++tap) {                                                         \
        const float weight = tap_weight(taps, tap % taps, place_x) * tap_weight(taps, tap / taps, place_y); \
        const int column = inside_border(border_rule.border, left + tap % taps, from.width);                \
        const int row = inside_border(border_rule.border, top + tap / taps, from.height);                   \
        const int at = (GROUP_Z * from.height + max(row, 0)) * from.pitch + max(column, 0) * channels;      \
        UNROLL                                                                                              \
        for (int c = 0; c < count; ++c)                                                                     \
          sums[c] += weight * (min(column, row) < 0 ? border_rule.fill[c] : float(AT(source, at + c)));     \
      }                                                                                                     \
    }                                                                                                       \
  }
