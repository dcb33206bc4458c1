// Photometric correction of encoded values from 0 to 255: gain, vignetting and a highlight roll-off. Once the
// camera's shoulder is undone, value + offset is a power of linear light. So a gain in linear light is
// another gain on that sum, and no pixel needs pow().
#pragma once

#include "colour/response.shared.h"

BEGIN_SHARED

// Its levels but for `noise_floor` are those without the shoulder.
RECORD(Tone) {
  float gain[3];
  float falloff[3];  // the coefficients of r^2, r^4 and r^6 in the gain that undoes vignetting
  float offset;
  float toe_slope;  // how fast the offset grows from black
  float shoulder;   // as in ResponseCurve, but for each level
  float white;      // the photo's
  float knee;       // colours above this are compressed, so that `top` becomes white
  float compression;
  float top;          // what burnt white is lifted to; with 0 it is left as it falls
  float noise_floor;  // colours darker than this are brightened less
};

// The values of a u16 reach this, less a 256th.
CONSTANT float full_level = 256.0f;
CONSTANT float shoulder_level = 127.5f;
// A colour counts as burnt more and more as its darkest channel goes from the first of these to the second.
CONSTANT float nearly_burnt = 220.0f;
CONSTANT float wholly_burnt = 254.0f;

// The radius is in half diagonals.
FUNCTION float falloff_gain(Tone tone, float squared_radius) {
  const float r = min(squared_radius, 1.0f);
  return 1.0f + r * (tone.falloff[0] + r * (tone.falloff[1] + r * tone.falloff[2]));
}

FUNCTION float4 total_gains(Tone tone, float falloff, float4 local_gains) {
  return float4(tone.gain[0] * falloff * local_gains.x, tone.gain[1] * falloff * local_gains.y,
                tone.gain[2] * falloff * local_gains.z, 0.0f);
}

FUNCTION float brightest_of(float4 colour) { return max(colour.x, max(colour.y, colour.z)); }

// What to add to a value so that it is a power of the light. It fades out in the curve's straight part near
// black.
FUNCTION float offset_at(Tone tone, float value) { return min(value * tone.toe_slope, tone.offset); }

FUNCTION float exposed_value(Tone tone, float gain, float brightening_share, float value) {
  const float plain = rolled_off(shoulder_level, -tone.shoulder, clamp(value, 0.0f, full_level));
  return plain + (plain + offset_at(tone, plain)) * min(gain - 1.0f, (gain - 1.0f) * brightening_share);
}

// A photo's colour in the panorama's exposure, without the shoulder. What was burnt had at least that light,
// so it is lifted to a neutral white.
FUNCTION float4 exposed_colour(Tone tone, float4 gains, float4 colour) {
  const float share = clamp((brightest_of(colour) + 1e-3f) / (tone.noise_floor + 1e-3f), 0.0f, 1.0f);
  const float near_white =
      clamp((min(colour.x, min(colour.y, colour.z)) - nearly_burnt) * (1.0f / (wholly_burnt - nearly_burnt)),
            0.0f, 1.0f);
  const float lift = tone.top > 0.0f ? near_white * near_white : 0.0f;
  const float white = tone.white + tone.offset;
  const float target = max(tone.top + tone.offset, white * brightest_of(gains));
  return float4(exposed_value(tone, gains.x, share, colour.x) + lift * (target - white * gains.x),
                exposed_value(tone, gains.y, share, colour.y) + lift * (target - white * gains.y),
                exposed_value(tone, gains.z, share, colour.z) + lift * (target - white * gains.z), 0.0f);
}

// Highlights are compressed by one factor on all three channels, which keeps their hue. The result may pass
// white.
FUNCTION float4 apply_tone(Tone tone, float4 gains, float4 colour) {
  const float4 exposed = exposed_colour(tone, gains, colour);
  const float brightest = max(brightest_of(exposed), 1.0f);
  const float scale = rolled_off(tone.knee, tone.compression, brightest) / brightest;
  return float4(rolled_off(shoulder_level, tone.shoulder, exposed.x * scale),
                rolled_off(shoulder_level, tone.shoulder, exposed.y * scale),
                rolled_off(shoulder_level, tone.shoulder, exposed.z * scale), 0.0f);
}

END_SHARED
