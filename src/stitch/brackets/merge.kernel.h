#include "stitch/brackets/merge.shared.h"

KERNEL(merge_frames, GROUP(256, 1), READS(uint, layers), READS(float, tables), WRITES(u16, target),
       VALUE(Merge, merge), WORK(1500)) {
  const int pixel = LINEAR_INDEX;
  if (pixel >= merge.pixels) return;
  const float4 colour = merged_colour(merge, layers, tables, pixel);
  AT(target, 3 * pixel) = u16(uint(colour.x));
  AT(target, 3 * pixel + 1) = u16(uint(colour.y));
  AT(target, 3 * pixel + 2) = u16(uint(colour.z));
}
