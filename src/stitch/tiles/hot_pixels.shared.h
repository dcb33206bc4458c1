#pragma once

#include "imgproc/pixels.shared.h"

BEGIN_SHARED

// The pixel, or the middle of its eight neighbours' range if it lies far outside that. The range leaves out
// their two extremes, so that a second bad pixel cannot hide the first. Neighbours beyond the edge are
// mirrored.
FUNCTION float unless_hot(IN(float) source, Pixels size, int x, int y) {
  float lowest = 3.0e38f;
  float low = 3.0e38f;
  float highest = -3.0e38f;
  float high = -3.0e38f;
  UNROLL
  for (int i = 0; i < 9; ++i) {
    if (i == 4) continue;
    const int column = i % 3 == 1 ? x : (i % 3 == 0 && x > 0) || x + 1 == size.width ? max(x - 1, 0) : x + 1;
    const int row = i / 3 == 1 ? y : (i / 3 == 0 && y > 0) || y + 1 == size.height ? max(y - 1, 0) : y + 1;
    const float value = AT(source, row * size.pitch + column);
    low = min(low, max(lowest, value));
    lowest = min(lowest, value);
    high = max(high, min(highest, value));
    highest = max(highest, value);
  }
  const float own = AT(source, y * size.pitch + x);
  const float middle = 0.5f * (low + high);
  // No lens draws a point this sharply: a Gaussian spot passes if its sigma is 0.7 pixels or more.
  return fabs(own - middle) > 3.5f * (high - low) ? middle : own;
}

END_SHARED
