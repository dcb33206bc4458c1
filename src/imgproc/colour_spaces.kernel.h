#include "imgproc/colour_spaces.shared.h"

KERNEL(change_colours, GROUP(64, 4), VARIANTS(PIXEL, u8, u16, f32), READS(PIXEL, source),
       WRITES(PIXEL, target), VALUE(Pixels, size), VALUE(int, source_pitch), VALUE(Limits, limits),
       VALUE(ColourChange, change)) {
  if (GLOBAL_X >= size.width || GLOBAL_Y >= size.height) return;
  const int from = GLOBAL_Y * source_pitch + GLOBAL_X * change.from_channels;
  const int next = change.from_channels > 1 ? 1 : 0;
  const Triple c = rgb_to_space(
      change, space_to_rgb(change, make_triple(float(AT(source, from)), float(AT(source, from + next)),
                                               float(AT(source, from + 2 * next)))));
  const int to = GLOBAL_Y * size.pitch + GLOBAL_X * change.to_channels;
  AT(target, to) = SATURATE(PIXEL, limits, c.x);
  if (change.to_channels == 1) return;
  AT(target, to + 1) = SATURATE(PIXEL, limits, c.y);
  AT(target, to + 2) = SATURATE(PIXEL, limits, c.z);
  if (change.to_channels == 4)
    AT(target, to + 3) = PIXEL(change.from_channels == 4 ? float(AT(source, from + 3)) : change.white);
}
