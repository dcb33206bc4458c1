#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

// A gain that leaves white white. A plain factor would turn a clipped sky grey, or clip what was not; so
// above a knee the line bends smoothly to end at 255.
RECORD(ToneCurve) {
  float gain;
  float knee;
  float lift;     // for gains below 1
  float squeeze;  // for gains above 1
};

FUNCTION ToneCurve tone_curve(float gain) {
  ToneCurve curve;
  curve.gain = gain;
  curve.knee = 215.0f * min(gain, 1.0f);
  const float reached = 255.0f * gain - curve.knee;
  const float wanted = 255.0f - curve.knee;
  curve.lift = max(0.0f, (wanted - reached) / (reached * reached));
  curve.squeeze = max(0.0f, 1.0f / wanted - 1.0f / reached);
  return curve;
}

FUNCTION float apply_tone(ToneCurve curve, float value) {
  const float above = max(0.0f, value * curve.gain - curve.knee);
  return min(value * curve.gain, curve.knee) + above / (1.0f + curve.squeeze * above) +
         curve.lift * above * above;
}

END_SHARED
