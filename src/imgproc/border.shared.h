#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

// Mirrors an index into [0, size) without repeating the edge: ... 2 1 | 0 1 2 ...
FUNCTION int mirror(int index, int size) {
  if (index >= 0 && index < size) return index;
  const int period = max(1, 2 * size - 2);
  const int folded = max(index, -index) % period;
  return folded < size ? folded : period - folded;
}

END_SHARED
