// The conversion of one pixel between colour encodings. recoding.cpp has the method.
#pragma once

#include "colour/curve.shared.h"

BEGIN_SHARED

// The tables of a conversion. All but the first are indexed as encoded_by() does it.
CONSTANT int to_light_table = 0;
CONSTANT int to_display_table = 1;  // HLG's gain from scene to display, by luminance
CONSTANT int to_scene_table = 2;    // its inverse
CONSTANT int to_signal_table = 3;

// Light is a share of the brightest that the source or the target can hold.
RECORD(Recoding) {
  float matrix[9];  // from the source's light to the target's
  float knee;       // the target's light above which highlights are compressed; 1 if none is
  int is_from_hlg;
  int is_to_hlg;
};

CONSTANT float red_luminance = 0.2627f;
CONSTANT float green_luminance = 0.6780f;
CONSTANT float blue_luminance = 0.0593f;

FUNCTION float4 scaled_light(float4 light, float gain) {
  return float4(light.x * gain, light.y * gain, light.z * gain, 0.0f);
}

FUNCTION float4 with_hlg_gain(IN(float) tables, int table, float4 light) {
  const float luminance = red_luminance * light.x + green_luminance * light.y + blue_luminance * light.z;
  return scaled_light(light, encoded_by(tables, table, luminance));
}

// Signals are from 0 to 1.
FUNCTION float4 recoded(Recoding how, IN(float) tables, float4 signal) {
  float4 light =
      float4(curve_at(tables, to_light_table, signal.x), curve_at(tables, to_light_table, signal.y),
             curve_at(tables, to_light_table, signal.z), 0.0f);
  if (how.is_from_hlg != 0) light = with_hlg_gain(tables, to_display_table, light);
  light = float4(how.matrix[0] * light.x + how.matrix[1] * light.y + how.matrix[2] * light.z,
                 how.matrix[3] * light.x + how.matrix[4] * light.y + how.matrix[5] * light.z,
                 how.matrix[6] * light.x + how.matrix[7] * light.y + how.matrix[8] * light.z, 0.0f);
  const float top = max(light.x, max(light.y, light.z));
  const float room = 1.0f - how.knee;
  if (top > how.knee && room > 0.0f)
    light = scaled_light(light, (how.knee + room * (top - how.knee) / (top - how.knee + room)) / top);
  if (how.is_to_hlg != 0) light = with_hlg_gain(tables, to_scene_table, light);
  return float4(encoded_by(tables, to_signal_table, light.x), encoded_by(tables, to_signal_table, light.y),
                encoded_by(tables, to_signal_table, light.z), 0.0f);
}

END_SHARED
