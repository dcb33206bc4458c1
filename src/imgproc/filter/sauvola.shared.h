#pragma once

#include "imgproc/pixels.shared.h"

BEGIN_SHARED

RECORD(RowSums) {
  uint levels;
  uint squares;
};
BUFFER_OF(RowSums)

RECORD(SauvolaRule) {
  int radius;
  float k;
  float offset;
  float inverse_area;
};

// Up to this radius, a window's sum of squares fits an int, and one pass is quicker than two.
CONSTANT int narrow_radius = 64;
// The rows and columns that a workgroup of threshold_narrow writes.
CONSTANT int narrow_rows = 32;
FUNCTION int narrow_halo(int radius) { return radius / 4 * 4 + 4; }
FUNCTION int narrow_columns(int radius) { return 512 - 2 * narrow_halo(radius); }

// Sauvola's test. `excess` is the window's sum of differences from the pixel's own level, so that a flat
// window has no rounding error. `squares` is the window's sum of squared levels.
FUNCTION bool is_ink(SauvolaRule rule, float level, float excess, float squares) {
  const float rise = excess * rule.inverse_area;
  const float mean = level + rise;
  const float variance = max(squares * rule.inverse_area - mean * mean, 0.0f);
  // The test is gain * deviation >= gap. Squaring both sides with their signs kept saves the root.
  const float gain = mean * (rule.k * (1.0f / 128.0f));
  const float gap = mean * rule.k - rise - rule.offset;
  return gain * fabs(gain) * variance >= gap * fabs(gap);
}

END_SHARED
