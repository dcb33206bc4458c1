#include "stitch/fill/fill.shared.h"

// A target of f16 is written as u16. Its first pixel is (left, top) of the source.
KERNEL(fill_tile, GROUP(32, 8), VARIANTS(PIXEL, u8, u16), READS(uint, pixels), READS(FillCell, cells),
       WRITES(PIXEL, target), VALUE(FillSource, source), VALUE(FillLevel, level), VALUE(int, left),
       VALUE(int, top), VALUE(int, width), VALUE(int, height), VALUE(int, channels), VALUE(int, pitch),
       WORK(400)) {
  if (GLOBAL_X >= width || GLOBAL_Y >= height) return;
  const float4 pixel = filled_pixel(pixels, source, cells, level, left + GLOBAL_X, top + GLOBAL_Y);
  const int at = GLOBAL_Y * pitch + GLOBAL_X * channels;
  AT(target, at) = PIXEL(uint(pixel.x));
  AT(target, at + 1) = PIXEL(uint(pixel.y));
  AT(target, at + 2) = PIXEL(uint(pixel.z));
  if (channels == 4) AT(target, at + 3) = PIXEL(uint(pixel.w));
}
