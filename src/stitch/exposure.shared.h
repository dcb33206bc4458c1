#pragma once

#include "stitch/sketch.shared.h"

BEGIN_SHARED

// The sums kept for each overlap, over the cells that both photos cover: first, of those that neither clips,
// the red, green and blue of a, then of b, and their number; then how many are white in a, and in b.
#define OVERLAP_SUMS 9
CONSTANT int sum_of_cells = 6;
CONSTANT int sum_of_whites = 7;

FUNCTION int darkest_channel(uint pixel) {
  return min(channel_of(pixel, 0), min(channel_of(pixel, 1), channel_of(pixel, 2)));
}
FUNCTION int brightest_channel(uint pixel) {
  return max(channel_of(pixel, 0), max(channel_of(pixel, 1), channel_of(pixel, 2)));
}

FUNCTION int overlap_term(uint a, uint b, int sum) {
  if (sum >= sum_of_whites) return darkest_channel(sum == sum_of_whites ? a : b) >= 235 ? 1 : 0;
  if (max(brightest_channel(a), brightest_channel(b)) >= 250) return 0;
  return sum < 3 ? channel_of(a, sum) : sum < sum_of_cells ? channel_of(b, sum - 3) : 1;
}

END_SHARED
