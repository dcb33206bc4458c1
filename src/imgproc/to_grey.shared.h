#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

FUNCTION float luma(float red, float green, float blue) {
  return 0.299f * red + 0.587f * green + 0.114f * blue;
}

// The same in whole levels, which no back end rounds otherwise.
FUNCTION int whole_luma(int red, int green, int blue) {
  return (77 * red + 150 * green + 29 * blue + 128) >> 8;
}

// What is not a number gives 0.
FUNCTION int to_level(float value, float scale) {
  return value > 0.0f ? int(min(value * scale + 0.5f, 255.0f)) : 0;
}

END_SHARED
