#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

// The side of the square cells of a correlation surface, each of which gives one peak.
CONSTANT int peak_cell = 16;

// Each pixel of the surface has two sums over an overlap: of the products, and of their squares.
RECORD(Surface) {
  int width;
  int height;
  int pitch;
  float least_variance;
};

RECORD(CellPeak) {
  int x;
  int y;
  float sum;
  float significance;  // 0 if the cell has no peak
};
BUFFER_OF(CellPeak)

// The sum of the products, in the standard deviations that it would have if their signs were random.
FUNCTION float significance_at(IN(float) sums, Surface surface, int x, int y) {
  const int at = y * surface.pitch + 2 * x;
  return AT(sums, at) / sqrt(max(AT(sums, at + 1), 0.0f) + surface.least_variance);
}

// The most significant local maximum in a cell, away from the surface's edge.
FUNCTION CellPeak peak_in_cell(IN(float) sums, Surface surface, int column, int row) {
  CellPeak peak;
  peak.x = 0;
  peak.y = 0;
  peak.sum = 0.0f;
  peak.significance = 0.0f;
  for (int y = max(1, row * peak_cell); y < min(surface.height - 1, (row + 1) * peak_cell); ++y) {
    for (int x = max(1, column * peak_cell); x < min(surface.width - 1, (column + 1) * peak_cell); ++x) {
      const float own = significance_at(sums, surface, x, y);
      bool is_best = own > peak.significance;
      for (int i = 0; is_best && i < 9; ++i)
        is_best = i == 4 || own >= significance_at(sums, surface, x + i % 3 - 1, y + i / 3 - 1);
      if (!is_best) continue;
      peak.x = x;
      peak.y = y;
      peak.sum = AT(sums, y * surface.pitch + 2 * x);
      peak.significance = own;
    }
  }
  return peak;
}

END_SHARED
