// Transfer curves as tables, for the host and the kernels.
#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

// A table has one entry more than this, at equal steps from 0 to 1. Each level of 8 bits falls on an entry.
CONSTANT int curve_steps = 16 * 255;

// Interpolates one of several tables that lie end to end.
FUNCTION float curve_at(IN(float) tables, int table, float x) {
  const float place = clamp(x, 0.0f, 1.0f) * float(curve_steps);
  const int step = min(int(place), curve_steps - 1);
  const int at = table * (curve_steps + 1) + step;
  return AT(tables, at) + (place - float(step)) * (AT(tables, at + 1) - AT(tables, at));
}

// A table from light to values is indexed by this root of the light, which spaces it finely enough near
// black.
CONSTANT float light_root = 4.0f;
FUNCTION float encoded_by(IN(float) tables, int table, float light) {
  return curve_at(tables, table, sqrt(sqrt(max(light, 0.0f))));
}

END_SHARED
