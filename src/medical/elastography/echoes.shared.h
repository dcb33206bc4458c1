#pragma once

#include "imgproc/pixels.shared.h"

BEGIN_SHARED

CONSTANT int hilbert_radius = 31;

// The size of the RF frames. Scratch buffers hold their lines packed, one channel after another.
RECORD(RfShape) {
  int samples;
  int lines;  // In each channel.
  int channels;
};

// A sample that is infinite or not a number counts as silence, since it would spoil every sum that it
// entered.
FUNCTION float finite_or_zero(float value) { return value > -3e38f && value < 3e38f ? value : 0.0f; }

// The tap of a Hann-windowed mean at an odd offset. Taking that mean away removes a digitiser's offset.
FUNCTION float mean_weight(int offset) {
  return (1.0f + cos(3.14159265f * float(offset) / float(hilbert_radius + 1))) / float(hilbert_radius + 1);
}

// The tap of a Hann-windowed FIR Hilbert transformer at an odd offset. The even taps are 0.
FUNCTION float hilbert_weight(int offset) {
  return (1.0f + cos(3.14159265f * float(offset) / float(hilbert_radius + 2))) /
         (3.14159265f * float(offset));
}

// Log compression: maps the `range_db` decibels below the peak to the levels 0 to 255.
FUNCTION int b_mode_level(float envelope, float peak, float range_db) {
  const float fraction = envelope > 0.0f ? 1.0f + 8.68588964f * log(envelope / peak) / range_db : 0.0f;
  return fraction > 0.0f ? int(min(fraction, 1.0f) * 255.0f + 0.5f) : 0;
}

END_SHARED
