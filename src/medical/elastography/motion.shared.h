// What the stages of tracking have in common: correlation, and fields of motion on a grid.
#pragma once

#include "medical/elastography/echoes.shared.h"

BEGIN_SHARED

// How far the tissue at a place of the first frame has moved in the second.
RECORD(Motion) {
  float axial;    // In samples, away from the probe.
  float lateral;  // In lines.
};
BUFFER_OF(Motion)

// Where the nodes of a field lie. Each channel has `bands` runs of `depths` nodes.
RECORD(MotionGrid) {
  int depths;
  int bands;
  float first_sample;
  float sample_step;
  float first_line;
  float line_step;
};

// The ZNCC of two windows a and b, from the sums of their samples, squares and products. NaN gives 0.
FUNCTION float zncc_from_sums(float count, float a, float b, float aa, float bb, float ab) {
  const float spread = sqrt(max(aa - a * a / count, 0.0f)) * sqrt(max(bb - b * b / count, 0.0f));
  const float score = (ab - a * b / count) / spread;
  return spread > 0.0f && fabs(score) < 2.0f ? score : 0.0f;
}

FUNCTION float median_of_three(float a, float b, float c) { return max(min(a, b), min(max(a, b), c)); }

FUNCTION Motion make_motion(float axial, float lateral) {
  Motion motion;
  motion.axial = axial;
  motion.lateral = lateral;
  return motion;
}

FUNCTION Motion mix_motions(Motion a, Motion b, float fraction) {
  return make_motion(a.axial + (b.axial - a.axial) * fraction,
                     a.lateral + (b.lateral - a.lateral) * fraction);
}

// Interpolates a field bilinearly. Above its first nodes and below its last, the strain continues.
FUNCTION Motion motion_at(IN(Motion) nodes, MotionGrid grid, int channel, int line, float depth) {
  const float down = (depth - grid.first_sample) / grid.sample_step;
  const float across = clamp((float(line) - grid.first_line) / grid.line_step, 0.0f, float(grid.bands - 1));
  const int above = clamp(int(down), 0, max(grid.depths - 2, 0));
  const int below = min(above + 1, grid.depths - 1);
  const int band = int(across);
  const int left = (channel * grid.bands + band) * grid.depths;
  const int right = (channel * grid.bands + min(band + 1, grid.bands - 1)) * grid.depths;
  return mix_motions(mix_motions(AT(nodes, left + above), AT(nodes, right + above), across - float(band)),
                     mix_motions(AT(nodes, left + below), AT(nodes, right + below), across - float(band)),
                     down - float(above));
}

END_SHARED
