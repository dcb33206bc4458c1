// From encoded values to linear light, for the response curves that are powers (see ResponseCurve).
#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

RECORD(Response) {
  float gamma;
  float offset;
  float toe_gain;  // the slope of the straight part near black
  float shoulder;
};

// Compresses what lies above the knee, with a slope of 1 there. The opposite compression undoes it.
FUNCTION float rolled_off(float knee, float compression, float value) {
  const float above = max(value - knee, 0.0f);
  return value - compression * above * above / (1.0f + compression * above);
}

// With no shoulder, white is 1 on both sides. The straight part ends where it touches the power: at offset /
// (gamma - 1).
FUNCTION float to_linear(Response response, float encoded) {
  const float value =
      rolled_off(0.5f, -response.shoulder, response.shoulder > 0.0f ? min(encoded, 1.0f) : encoded);
  if (value * (response.gamma - 1.0f) < response.offset || value == 0.0f) return value * response.toe_gain;
  return pow((value + response.offset) / (1.0f + response.offset), response.gamma);
}

END_SHARED
