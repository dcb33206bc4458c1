#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

RECORD(Complex) {
  float real;
  float imaginary;
};

// The cross-power spectra of two pairs of real images, as p + i q. Each input is the spectrum of two real
// images, packed in the same way, in packed rows. Spectra of real images are Hermitian, which separates them.
FUNCTION Complex cross_power(IN(float) a, IN(float) b, int width, int height, int x, int y) {
  const int own = 2 * (y * width + x);
  const int mirrored = 2 * (((height - y) & (height - 1)) * width + ((width - x) & (width - 1)));
  const float a1_real = AT(a, own) + AT(a, mirrored);
  const float a1_imaginary = AT(a, own + 1) - AT(a, mirrored + 1);
  const float a2_real = AT(a, own + 1) + AT(a, mirrored + 1);
  const float a2_imaginary = AT(a, mirrored) - AT(a, own);
  const float b1_real = AT(b, own) + AT(b, mirrored);
  const float b1_imaginary = AT(b, own + 1) - AT(b, mirrored + 1);
  const float b2_real = AT(b, own + 1) + AT(b, mirrored + 1);
  const float b2_imaginary = AT(b, mirrored) - AT(b, own);
  // This undoes the doubling of each factor above, and the gain of the inverse transform.
  const float scale = 0.25f / (float(width) * float(height));
  Complex power;
  power.real = scale * (a1_real * b1_real + a1_imaginary * b1_imaginary - a2_imaginary * b2_real +
                        a2_real * b2_imaginary);
  power.imaginary = scale * (a1_imaginary * b1_real - a1_real * b1_imaginary + a2_real * b2_real +
                             a2_imaginary * b2_imaginary);
  return power;
}

END_SHARED
