#include "stitch/tiles/hot_pixels.shared.h"

KERNEL(replace_hot_pixels, GROUP(32, 8), READS(float, source), WRITES(float, target), VALUE(Pixels, size)) {
  if (GLOBAL_X >= size.width || GLOBAL_Y >= size.height) return;
  AT(target, GLOBAL_Y * size.width + GLOBAL_X) = unless_hot(source, size, GLOBAL_X, GLOBAL_Y);
}
