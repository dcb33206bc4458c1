// Resizing by area interpolation. `step_x` and `step_y` are the size of a target pixel, in source pixels.
#include "imgproc/geometry/shrink.shared.h"
#include "imgproc/pixels.shared.h"

#define AVERAGE_AREA(type)                                                                                  \
  if (GLOBAL_X >= size.width || GLOBAL_Y >= size.height) return;                                            \
  const Stretch across = stretch_under(GLOBAL_X / channels, step_x, from.width);                            \
  const Stretch down = stretch_under(GLOBAL_Y, step_y, from.height);                                        \
  float sum = 0.0f;                                                                                         \
  for (int y = down.first; y <= down.last; ++y) {                                                           \
    float row = 0.0f;                                                                                       \
    for (int x = across.first; x <= across.last; ++x)                                                       \
      row +=                                                                                                \
          share_of(across, x) *                                                                             \
          float(AT(source, (GROUP_Z * from.height + y) * from.pitch + x * channels + GLOBAL_X % channels)); \
    sum += share_of(down, y) * row;                                                                         \
  }                                                                                                         \
  AT(target, (GROUP_Z * size.height + GLOBAL_Y) * size.pitch + GLOBAL_X) = SATURATE(type, limits, sum)

KERNEL(average_areas, GROUP(64, 4), VARIANTS(PIXEL, u8, u16, i16, f32), READS(PIXEL, source),
       WRITES(PIXEL, target), VALUE(Pixels, from), VALUE(Pixels, size), VALUE(int, channels),
       VALUE(Limits, limits), VALUE(float, step_x), VALUE(float, step_y),
       WORK(12.0 * (step_x + 1) * (step_y + 1))) {
  AVERAGE_AREA(PIXEL);
}

// Areas too large for one invocation take two passes, with floats between them.
KERNEL(average_into_floats, GROUP(64, 4), VARIANTS(PIXEL, u8, u16, i16, f32), READS(PIXEL, source),
       WRITES(float, target), VALUE(Pixels, from), VALUE(Pixels, size), VALUE(int, channels),
       VALUE(Limits, limits), VALUE(float, step_x), VALUE(float, step_y),
       WORK(12.0 * (step_x + 1) * (step_y + 1))) {
  AVERAGE_AREA(float);
}

KERNEL(average_from_floats, GROUP(64, 4), VARIANTS(PIXEL, u8, u16, i16, f32), READS(float, source),
       WRITES(PIXEL, target), VALUE(Pixels, from), VALUE(Pixels, size), VALUE(int, channels),
       VALUE(Limits, limits), VALUE(float, step_x), VALUE(float, step_y),
       WORK(12.0 * (step_x + 1) * (step_y + 1))) {
  AVERAGE_AREA(PIXEL);
}
