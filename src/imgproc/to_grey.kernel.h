#include "imgproc/to_grey.shared.h"

#define BRIEF_KERNELS

// An invocation takes four rows, since with one, starting the workgroups takes longer than their work.
KERNEL(to_grey, GROUP(64, 4), VARIANTS(PIXEL, u8, u16, f32), READS(PIXEL, source), WRITES(float, target),
       VALUE(int, width), VALUE(int, height), VALUE(int, channels), VALUE(int, source_pitch),
       VALUE(int, target_pitch), VALUE(float, scale)) {
  const int x = GLOBAL_X;
  const int top = 4 * GLOBAL_Y;
  if (x >= width || top >= height) return;
  float greys[4];
  UNROLL
  for (int i = 0; i < 4; ++i) {
    const int at = min(top + i, height - 1) * source_pitch + x * channels;
    greys[i] = float(AT(source, at));
    if (channels > 1) greys[i] = luma(greys[i], float(AT(source, at + 1)), float(AT(source, at + 2)));
  }
  UNROLL
  for (int i = 0; i < 4; ++i) {
    if (top + i < height) AT(target, (top + i) * target_pitch + x) = greys[i] * scale;
  }
}
