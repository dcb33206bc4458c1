#include "medical/elastography/elastography.shared.h"

KERNEL(write_motion, GROUP(64, 1), READS(Peak, peaks), READS(Motion, guide), WRITES(float, displacement),
       WRITES(float, lateral), WRITES(float, correlation), VALUE(Windows, windows), VALUE(MotionGrid, grid),
       VALUE(int, displacement_pitch), VALUE(int, lateral_pitch), VALUE(int, correlation_pitch)) {
  if (GLOBAL_X >= windows.positions) return;
  const Motion motion = motion_of_window(windows, peaks, guide, grid, GLOBAL_Y, GLOBAL_X);
  AT(displacement, GLOBAL_Y * displacement_pitch + GLOBAL_X) = motion.axial;
  AT(lateral, GLOBAL_Y * lateral_pitch + GLOBAL_X) = motion.lateral;
  AT(correlation, GLOBAL_Y * correlation_pitch + GLOBAL_X) =
      AT(peaks, GLOBAL_Y * windows.positions + GLOBAL_X).height;
}

KERNEL(fit_strain, GROUP(64, 4), READS(Peak, peaks), READS(float, displacement), WRITES(float, target),
       VALUE(StrainFit, fit), VALUE(Pixels, size), VALUE(int, displacement_pitch), WORK(50.0 * fit.radius)) {
  if (GLOBAL_X >= size.width || GLOBAL_Y >= size.height) return;
  AT(target, GLOBAL_Y * size.pitch + GLOBAL_X) =
      strain_at(fit, peaks, displacement, displacement_pitch, GLOBAL_Y, GLOBAL_X);
}

KERNEL(draw_strain, GROUP(16, 16), READS(u8, b_mode), READS(float, correlation), READS(float, strain),
       READS(uint, palette), WRITES(u8, target), VALUE(StrainFit, fit), VALUE(StrainPicture, picture),
       VALUE(Pixels, size), WORK(100 + 4.0 * fit.windows.shape.samples / max(picture.height, 1))) {
  if (GLOBAL_X >= size.width || GLOBAL_Y >= size.height) return;
  const uint pixel = strain_pixel(fit, picture, b_mode, correlation, strain, palette, GLOBAL_X, GLOBAL_Y);
  UNROLL
  for (int c = 0; c < 3; ++c)
    AT(target, GLOBAL_Y * size.pitch + 3 * GLOBAL_X + c) = u8((pixel >> (8 * c)) & 255u);
}
