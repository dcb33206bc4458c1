// The cost of a seam at one pixel of a band, as a byte.
#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

CONSTANT int largest_band_cost = 252;
// Larger values mark the pixels that not both photos show.
CONSTANT int only_first = 253;
CONSTANT int only_second = 254;
CONSTANT int neither = 255;

// `samples` is RGB, with a block of `area` pixels from the first photo and then one from the second for each
// cell. The constant keeps a seam short where the photos agree.
FUNCTION int band_cost(IN(u8) samples, int area, int cell, int pixel) {
  const int first = 3 * (2 * cell * area + pixel);
  const int second = first + 3 * area;
  if (int(AT(samples, first)) == 0) return int(AT(samples, second)) == 0 ? neither : only_second;
  if (int(AT(samples, second)) == 0) return only_first;
  int cost = 6;
  UNROLL
  for (int c = 0; c < 3; ++c) {
    const int difference = int(AT(samples, first + c)) - int(AT(samples, second + c));
    cost += max(difference, -difference);
  }
  return min(cost, largest_band_cost);
}

END_SHARED
