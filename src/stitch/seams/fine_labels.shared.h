// A label map of two levels, in one array of words. First comes a label for each cell of the low-resolution
// grid, which is -1 for none. A cell that a seam divides has minus the index of a block instead: two labels,
// and then a word for each row of its parts, whose bits choose between them.
#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

// A coordinate in the map is the cell's times this, plus the part's.
CONSTANT int most_parts = 32;

FUNCTION int fine_label(IN(int) words, int grid_width, int x, int y) {
  const int label = AT(words, (y / most_parts) * grid_width + x / most_parts);
  if (label >= -1) return label;
  return AT(words, ((AT(words, 2 - label + y % most_parts) >> (x % most_parts)) & 1) - label);
}

END_SHARED
