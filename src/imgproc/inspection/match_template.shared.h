#pragma once

#include "imgproc/pixels.shared.h"

BEGIN_SHARED

// These take what summarise() gives.
FUNCTION float summary_mean(IN(float) summary, int channels, int c) { return AT(summary, 2 * channels + c); }
// The root of the sum of all squared differences from their channels' means.
FUNCTION float summary_norm(IN(float) summary, int channels, int width, int height) {
  float sum = 0.0f;
  for (int c = 0; c < channels; ++c) sum += AT(summary, 3 * channels + c) * AT(summary, 3 * channels + c);
  return sqrt(sum) * sqrt(float(width) * float(height));
}

// Undoes the standardising of the image. The products of a flat pattern are only the FFT's rounding errors.
FUNCTION float product_scale(IN(float) summary, IN(float) pattern_summary, int channels, int width,
                             int height) {
  return summary_norm(pattern_summary, channels, 1, 1) > 0.0f ? summary_norm(summary, channels, width, height)
                                                              : 0.0f;
}

// An element of a picture that has been brought to a mean of 0 and a norm of 1; 0 if it is not finite.
FUNCTION float standardised(float value, float mean, float norm) {
  return fabs(value) < 3.0e38f && norm > 0.0f ? (value - mean) / norm : 0.0f;
}

// From a window's product with the standardised pattern, and its own sum of squared differences from its
// mean.
FUNCTION float correlation_score(float product, float squares) {
  return squares > 1.0e-30f && squares < 3.0e38f ? clamp(product / sqrt(squares), -1.0f, 1.0f) : 0.0f;
}

CONSTANT int scored_rows = 4;  // of one invocation

END_SHARED
