#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

RECORD(Complex) {
  float real;
  float imaginary;
};

// A * conjugate(B), from the spectrum of a + i b for two real images, in packed rows.
FUNCTION Complex own_cross_power(IN(float) spectrum, int width, int height, int x, int y) {
  const int own = 2 * (y * width + x);
  const int mirrored = 2 * ((y == 0 ? 0 : height - y) * width + (x == 0 ? 0 : width - x));
  const float a_real = AT(spectrum, own) + AT(spectrum, mirrored);
  const float a_imaginary = AT(spectrum, own + 1) - AT(spectrum, mirrored + 1);
  const float b_real = AT(spectrum, own + 1) + AT(spectrum, mirrored + 1);
  const float b_imaginary = AT(spectrum, mirrored) - AT(spectrum, own);
  Complex power;
  power.real = 0.25f * (a_real * b_real + a_imaginary * b_imaginary);
  power.imaginary = 0.25f * (a_imaginary * b_real - a_real * b_imaginary);
  return power;
}

// That product over the number of pixels. If `is_whitened`, only its phase is kept.
FUNCTION Complex scaled_cross_power(IN(float) spectrum, int width, int height, int x, int y,
                                    int is_whitened) {
  Complex power = own_cross_power(spectrum, width, height, x, y);
  float scale = 1.0f / (float(width) * float(height));
  if (is_whitened != 0) {
    // Dividing by the larger part first keeps the squares within a float's range.
    const float larger = max(fabs(power.real), fabs(power.imaginary));
    const bool has_phase = larger > 1.0e-30f && larger < 1.0e37f;
    power.real = has_phase ? power.real / larger : 0.0f;
    power.imaginary = has_phase ? power.imaginary / larger : 0.0f;
    scale /= sqrt(max(power.real * power.real + power.imaginary * power.imaginary, 1.0f));
  }
  power.real *= scale;
  power.imaginary *= scale;
  return power;
}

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
