#include "imgproc/geometry/remap.shared.h"
#include "imgproc/geometry/sampling.device.h"

KERNEL(sample_image, GROUP(32, 4), VARIANTS(PIXEL, u8, u16, i16, f32), VARIANTS(CHANNELS, 1, 2, 3, 4),
       VARIANTS(TAPS, 1, 2, 4), READS(PIXEL, source), READS(float, map), WRITES(PIXEL, target),
       VALUE(Pixels, from), VALUE(Pixels, size), VALUE(int, map_pitch), VALUE(Limits, limits),
       VALUE(SourceMapping, mapping), VALUE(BorderRule, border_rule),
       WORK(100 + 40.0 * CHANNELS * TAPS * TAPS)) {
  const int x = GLOBAL_X;
  if (x >= size.width) return;
  // An invocation takes each step for all its rows before the next step, so that their loads overlap.
  float xs[sampled_rows];
  float ys[sampled_rows];
  const int top_row = GLOBAL_Y * sampled_rows;
  if (mapping.kind == from_map || mapping.kind == from_own_map) {
    const int map_top = mapping.kind == from_own_map ? GROUP_Z * size.height : 0;
    UNROLL
    for (int i = 0; i < sampled_rows; ++i) {
      const int at = (map_top + min(top_row + i, size.height - 1)) * map_pitch + 2 * x;
      xs[i] = tamed(AT(map, at));
      ys[i] = tamed(AT(map, at + 1));
    }
  } else if (mapping.kind == from_scale) {
    UNROLL
    for (int i = 0; i < sampled_rows; ++i) {
      xs[i] = scaled_place(TAPS, x, from.width, size.width, mapping.matrix[0]);
      ys[i] =
          scaled_place(TAPS, min(top_row + i, size.height - 1), from.height, size.height, mapping.matrix[4]);
    }
  } else {
    float m[9];
    UNROLL
    for (int i = 0; i < 9; ++i) m[i] = mapping.matrix[i];
    if (mapping.kind == from_own_matrix) {
      UNROLL
      for (int i = 0; i < 9; ++i) m[i] = AT(map, GROUP_Z * map_pitch + i);
    }
    UNROLL
    for (int i = 0; i < sampled_rows; ++i) {
      const float y = float(top_row + i);
      const float depth = m[6] * float(x) + m[7] * y + m[8];
      const float scale = mapping.kind == from_affine ? 1.0f : 1.0f / depth;
      xs[i] = tamed((m[0] * float(x) + m[1] * y + m[2]) * scale);
      ys[i] = tamed((m[3] * float(x) + m[4] * y + m[5]) * scale);
    }
  }
  float results[sampled_rows * CHANNELS];
  UNROLL
  for (int i = 0; i < sampled_rows; ++i) {
    float sums[CHANNELS];
    SAMPLE_SOURCE(sums, CHANNELS, CHANNELS, TAPS, xs[i], ys[i])
    UNROLL
    for (int c = 0; c < CHANNELS; ++c) results[i * CHANNELS + c] = sums[c];
  }
  UNROLL
  for (int i = 0; i < sampled_rows * CHANNELS; ++i) {
    const int y = top_row + i / CHANNELS;
    if (y < size.height)
      AT(target, (GROUP_Z * size.height + y) * size.pitch + x * CHANNELS + i % CHANNELS) =
          IS_FLOAT(PIXEL) ? PIXEL(results[i]) : PIXEL(nearest_whole(limits, results[i]));
  }
}

KERNEL(map_distortion, GROUP(64, 4), WRITES(float, target), VALUE(Pixels, size), VALUE(LensModel, lens)) {
  if (GLOBAL_X < size.width && GLOBAL_Y < size.height)
    AT(target, GLOBAL_Y * size.pitch + GLOBAL_X) = distorted(lens, GLOBAL_X % 2, GLOBAL_X / 2, GLOBAL_Y);
}
