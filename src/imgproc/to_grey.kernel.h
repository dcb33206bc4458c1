#include "imgproc/to_grey.shared.h"

KERNEL(to_grey, GROUP(64, 4), VARIANTS(PIXEL, u8, u16, f32), READS(PIXEL, source), WRITES(float, target),
       VALUE(int, width), VALUE(int, height), VALUE(int, channels), VALUE(int, source_pitch),
       VALUE(int, target_pitch), VALUE(float, scale)) {
  const int x = GLOBAL_X;
  const int y = GLOBAL_Y;
  if (x >= width || y >= height) return;
  const int at = y * source_pitch + x * channels;
  float grey = float(AT(source, at));
  if (channels > 1) grey = luma(grey, float(AT(source, at + 1)), float(AT(source, at + 2)));
  AT(target, y * target_pitch + x) = grey * scale;
}
