#include "imgproc/frequency/cross_correlation.shared.h"

KERNEL(multiply_spectra, GROUP(64, 4), READS(float, a), READS(float, b), WRITES(float, target),
       VALUE(int, width), VALUE(int, height)) {
  if (GLOBAL_X >= width || GLOBAL_Y >= height) return;
  const Complex power = cross_power(a, b, width, height, GLOBAL_X, GLOBAL_Y);
  AT(target, 2 * (GLOBAL_Y * width + GLOBAL_X)) = power.real;
  AT(target, 2 * (GLOBAL_Y * width + GLOBAL_X) + 1) = power.imaginary;
}

KERNEL(cross_own_spectra, GROUP(64, 4), READS(float, spectrum), WRITES(float, target), VALUE(int, width),
       VALUE(int, height), VALUE(int, is_whitened)) {
  if (GLOBAL_X >= width || GLOBAL_Y >= height) return;
  const Complex power = scaled_cross_power(spectrum, width, height, GLOBAL_X, GLOBAL_Y, is_whitened);
  AT(target, 2 * (GLOBAL_Y * width + GLOBAL_X)) = power.real;
  AT(target, 2 * (GLOBAL_Y * width + GLOBAL_X) + 1) = power.imaginary;
}
