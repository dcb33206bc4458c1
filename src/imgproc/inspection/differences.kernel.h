#include "imgproc/inspection/differences.shared.h"

// Puts the reference's own pixels where the picture does not reach.
KERNEL(cover_gaps, GROUP(64, 4), READS(float, fixed_image), WRITES(float, warped), VALUE(Pixels, size),
       VALUE(int, channels), VALUE(WarpedFrame, frame), VALUE(float, margin)) {
  if (GLOBAL_X >= size.width || GLOBAL_Y >= size.height ||
      is_covered(frame, GLOBAL_X / channels, GLOBAL_Y, margin))
    return;
  AT(warped, GLOBAL_Y * size.pitch + GLOBAL_X) = AT(fixed_image, GLOBAL_Y * size.pitch + GLOBAL_X);
}

KERNEL(mark_differences, GROUP(64, 4), READS(float, fixed_image), READS(float, warped), WRITES(u8, mask),
       VALUE(Pixels, size), VALUE(int, channels), VALUE(float, threshold), VALUE(float, tolerance)) {
  if (GLOBAL_X >= size.width || GLOBAL_Y >= size.height) return;
  AT(mask, GLOBAL_Y * size.width + GLOBAL_X) =
      u8(differs_at(fixed_image, warped, size, channels, threshold, tolerance, GLOBAL_X, GLOBAL_Y) ? 255 : 0);
}
