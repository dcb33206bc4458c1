#include "colour/recoding.shared.h"

KERNEL(recode_colours, GROUP(32, 8), READS(float, tables), WRITES(u16, pixels), VALUE(Recoding, how),
       VALUE(int, width), VALUE(int, height), VALUE(int, pitch), WORK(200)) {
  if (GLOBAL_X >= width || GLOBAL_Y >= height) return;
  const int at = GLOBAL_Y * pitch + 3 * GLOBAL_X;
  const float4 stored =
      float4(float(AT(pixels, at)), float(AT(pixels, at + 1)), float(AT(pixels, at + 2)), 0.0f);
  const float4 signal = recoded(how, tables, stored * (1.0f / 65535.0f)) * 65535.0f;
  AT(pixels, at) = u16(signal.x + 0.5f);
  AT(pixels, at + 1) = u16(signal.y + 0.5f);
  AT(pixels, at + 2) = u16(signal.z + 0.5f);
}
