// Gain compensation for video. Each overlapping pair of cameras (a, b) is sampled in fixed directions, called
// probes, which gives d_ab = log(sum of a's luma / sum of b's) and a confidence w_ab. The log gains g
// minimise
//   sum over pairs of w_ab (g_a - g_b + d_ab)^2
// with a weak decay towards 0. Under-relaxed sweeps over the pairs solve this, normally one sweep a frame,
// which also smooths the gains over time. White balance is solved in the same way, with chroma / luma in
// place of log luma. Luma here is that of power_law_luma().
//
// A camera's exposure is a float4: the logarithm of its gain (x), the Cb and Cr that it adds for each unit of
// luma (y, z), and the gain itself (w).
#pragma once

#include "video/compose/rig_map.shared.h"

BEGIN_SHARED

#define PROBES_PER_PAIR 1024
// A pair's probes are summed in parts, one work group each, so that every invocation reads only one probe.
#define PROBES_PER_PART 128
#define PARTS_PER_PAIR (PROBES_PER_PAIR / PROBES_PER_PART)
#define SUMS_PER_PART 7
#define MOST_PAIRS 120

RECORD(CameraPair) {
  int a;
  int b;
};
BUFFER_OF(CameraPair)

// Samples a camera in one direction. Returns its luma (x), Cb (y) and Cr (z), corrected for vignetting and
// multiplied by 16. x is negative if the camera is hidden, or the sample is outside the frame, nearly black
// or nearly saturated.
FUNCTION float4 probe(IN(u8) frames, FrameView view, RigCamera camera, IN(u8) fields, IN(float) displacements,
                      float4 towards) {
  const float4 place = project_to_frame(camera, displacements, towards);
  const float a = sample_component(frames, view.components[0], place.x, place.y);
  const float b = sample_component(frames, view.components[1], place.x, place.y);
  const float c = sample_component(frames, view.components[2], place.x, place.y);
  const float luma = colour_channel(view, 0, a, b, c);
  const bool is_useful =
      camera.is_shown != 0 && cells_inside(fields, camera, place) > 0.0f && luma > 6.0f && luma < 210.0f;
  float4 seen = place;
  seen.x = is_useful ? 16.0f * place.w * power_law_luma(camera.tone, luma) : -1.0f;
  seen.y = 16.0f * place.w * colour_channel(view, 1, a, b, c);
  seen.z = 16.0f * place.w * colour_channel(view, 2, a, b, c);
  return seen;
}

FUNCTION float probe_mismatch(float4 a, float4 exposure_a, float4 b, float4 exposure_b) {
  const float luma_a = a.x * exposure_a.w;
  const float luma_b = b.x * exposure_b.w;
  const float blue = a.y * exposure_a.w + exposure_a.y * luma_a - b.y * exposure_b.w - exposure_b.y * luma_b;
  const float red = a.z * exposure_a.w + exposure_a.z * luma_a - b.z * exposure_b.w - exposure_b.z * luma_b;
  return (fabs(luma_a - luma_b) + fabs(blue) + fabs(red)) / (luma_a + luma_b + 1.0f);
}

// From 1 to 64. A probe counts little where the corrected cameras differ much, since they then see different
// things there, as beside someone who passes close by. A change of exposure lowers all weights alike.
FUNCTION float probe_weight(float4 a, float4 exposure_a, float4 b, float4 exposure_b) {
  const float mismatch = probe_mismatch(a, exposure_a, b, exposure_b) / 0.1f;
  return 1.0f + 63.0f / (1.0f + mismatch * mismatch * mismatch * mismatch);
}

// A total over the probes that are valid in both cameras of a pair. `which` selects their count (0), a's
// luma, Cb and Cr (1 to 3), or b's (4 to 6).
FUNCTION float pair_sum(IN(int) part_sums, int pair, int which) {
  int sum = 0;
  UNROLL
  for (int part = 0; part < PARTS_PER_PAIR; ++part)
    sum += AT(part_sums, SUMS_PER_PART * (pair * PARTS_PER_PAIR + part) + which);
  return float(sum);
}

// Camera a minus camera b in log luma (x) and in chroma / luma (y, z), with a confidence from 0 to 1 in w. It
// compares sums because, unlike ratios of single probes, they are not misled by parallax.
FUNCTION float4 exposure_difference(IN(int) part_sums, int pair) {
  const float a = max(pair_sum(part_sums, pair, 1), 1.0f);
  const float b = max(pair_sum(part_sums, pair, 4), 1.0f);
  float4 difference;
  difference.x = log(a / b);
  difference.y = pair_sum(part_sums, pair, 2) / a - pair_sum(part_sums, pair, 5) / b;
  difference.z = pair_sum(part_sums, pair, 3) / a - pair_sum(part_sums, pair, 6) / b;
  difference.w = min(1.0f, pair_sum(part_sums, pair, 0) / 64.0f);
  return difference;
}

// One relaxation step for one camera of a pair; `side` is 1 for a and -1 for b. The step removes the fraction
// `rate` of the pair's residual, half from each camera, so the rig's mean exposure does not change.
FUNCTION float4 relaxed_exposure(float4 own, float4 other, float4 difference, float side, float rate) {
  const float share = 0.5f * rate * difference.w;
  float4 moved = own;
  moved.x -= share * (own.x - other.x + side * difference.x);
  moved.y -= share * (own.y - other.y + side * difference.y);
  moved.z -= share * (own.z - other.z + side * difference.z);
  return moved;
}

// Decays an exposure slightly towards neutral, so that a camera without usable overlaps returns there. It
// also clamps the exposure, and updates the gain in w.
FUNCTION float4 regularised_exposure(float4 exposure, float rate) {
  const float kept = 1.0f - 0.004f * rate;
  float4 result;
  result.x = clamp(exposure.x * kept, -1.0f, 1.0f);
  result.y = clamp(exposure.y * kept, -0.15f, 0.15f);
  result.z = clamp(exposure.z * kept, -0.15f, 0.15f);
  result.w = exp(result.x);
  return result;
}

END_SHARED
