#pragma once

#include "imgproc/inspection/runs.shared.h"
#include "imgproc/pixels.shared.h"

BEGIN_SHARED

RECORD(EdgeLevels) {
  int low;
  int high;
  int is_squared;
};

// A gradient's strength times 4, plus its direction to the nearest 45 degrees: 0 is along x, 1 is down and to
// the right, 2 is along y, and 3 is down and to the left. 13,573 is tan(22.5 degrees) in 15 bits, as in
// OpenCV.
FUNCTION uint edge_code(int dx, int dy, int is_squared) {
  const int x = max(dx, -dx);
  const int y = max(dy, -dy);
  const uint direction = y * 32768 < x * 13573 ? 0u : y * 32768 > x * 79109 ? 2u : (dx ^ dy) < 0 ? 3u : 1u;
  return uint(is_squared != 0 ? x * x + y * y : x + y) << 2 | direction;
}

// The step to the next pixel along a code's direction, in an array of that pitch.
FUNCTION int edge_step(uint code, int pitch) { return (code & 3u) == 0u ? 1 : pitch + 2 - int(code & 3u); }

// Whether a gradient is stronger than its neighbours across the edge. Along an axis, the first of two equals
// is.
FUNCTION bool is_ridge(uint code, uint before, uint after) {
  return code >> 2 > before >> 2 && (code >> 2) + (~code & 1u) > after >> 2;
}

END_SHARED
