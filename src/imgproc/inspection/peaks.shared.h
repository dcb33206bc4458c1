#pragma once

#include "imgproc/pixels.shared.h"

BEGIN_SHARED

// In a list, the first record is no peak: its `x` counts them all, also those that found no room.
RECORD(LocalPeak) {
  int x;
  int y;
  float score;
  float dx;
  float dy;
};
BUFFER_OF(LocalPeak)

// Of equal neighbours, only the first is a peak.
FUNCTION bool is_local_peak(IN(float) scores, Pixels size, int x, int y, float least) {
  const float own = AT(scores, y * size.pitch + x);
  if (!(own >= least)) return false;
  for (int row = max(y - 1, 0); row <= min(y + 1, size.height - 1); ++row) {
    for (int column = max(x - 1, 0); column <= min(x + 1, size.width - 1); ++column) {
      const float other = AT(scores, row * size.pitch + column);
      if (other > own || (other == own && (row < y || (row == y && column < x)))) return false;
    }
  }
  return true;
}

// The top of the quadratic surface through a peak and its neighbours. It does not move across an edge.
FUNCTION LocalPeak refined_peak(IN(float) scores, Pixels size, int x, int y) {
  const int at = y * size.pitch + x;
  const int right = x > 0 && x + 1 < size.width ? 1 : 0;
  const int down = y > 0 && y + 1 < size.height ? size.pitch : 0;
  const float own = AT(scores, at);
  const float slope_x = 0.5f * (AT(scores, at + right) - AT(scores, at - right));
  const float slope_y = 0.5f * (AT(scores, at + down) - AT(scores, at - down));
  const float bend_x = 2.0f * own - AT(scores, at + right) - AT(scores, at - right);
  const float bend_y = 2.0f * own - AT(scores, at + down) - AT(scores, at - down);
  const float twist = 0.25f * (AT(scores, at + down - right) - AT(scores, at + down + right) +
                               AT(scores, at - down + right) - AT(scores, at - down - right));
  const float determinant = bend_x * bend_y - twist * twist;
  const float along_x = slope_x * bend_y - slope_y * twist;
  const float along_y = slope_y * bend_x - slope_x * twist;
  // A ridge has no top nearby, so there each axis gets its own parabola.
  const bool has_top = fabs(along_x) < determinant && fabs(along_y) < determinant && determinant < 3.0e38f;
  LocalPeak peak;
  peak.x = x;
  peak.y = y;
  peak.score = own;
  peak.dx = has_top ? along_x / determinant : bend_x > 0.0f && bend_x < 3.0e38f ? slope_x / bend_x : 0.0f;
  peak.dy = has_top ? along_y / determinant : bend_y > 0.0f && bend_y < 3.0e38f ? slope_y / bend_y : 0.0f;
  return peak;
}

END_SHARED
