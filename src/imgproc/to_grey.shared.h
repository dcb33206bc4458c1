#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

FUNCTION float luma(float red, float green, float blue) {
  return 0.299f * red + 0.587f * green + 0.114f * blue;
}

END_SHARED
