#pragma once

#include "stitch/sketch.shared.h"

BEGIN_SHARED

// The sums kept for each overlap: red, green and blue of one photo, of the other, and the number of cells.
#define OVERLAP_SUMS 7

// A clipped value says nothing about exposure.
FUNCTION bool shows_exposure(uint a, uint b) {
  int brightest = 0;
  UNROLL
  for (int channel = 0; channel < 3; ++channel)
    brightest = max(brightest, max(channel_of(a, channel), channel_of(b, channel)));
  return both_cover(a, b) && brightest < 250;
}

FUNCTION int overlap_term(uint a, uint b, int sum) {
  return sum < 3 ? channel_of(a, sum) : sum < 6 ? channel_of(b, sum - 3) : 1;
}

END_SHARED
