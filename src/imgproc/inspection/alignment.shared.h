#pragma once

#include "imgproc/pixels.shared.h"

BEGIN_SHARED

// A picture that has been warped into the reference's frame.
RECORD(WarpedFrame) {
  float matrix[6];  // from the reference to the picture
  float last_x;     // the picture's last column and row
  float last_y;
};

// Whether a pixel of the reference lies in the picture, at least `margin` from its edge.
FUNCTION bool is_covered(WarpedFrame frame, int x, int y, float margin) {
  const float u = frame.matrix[0] * float(x) + frame.matrix[1] * float(y) + frame.matrix[2];
  const float v = frame.matrix[3] * float(x) + frame.matrix[4] * float(y) + frame.matrix[5];
  return u >= margin && v >= margin && u <= frame.last_x - margin && v <= frame.last_y - margin;
}

// The warped picture should be gain * reference + bias. A residual of `scale` has half the weight.
RECORD(BrightnessFit) {
  float gain;
  float bias;
  float scale;
};

// The lower triangle of the weighted sum of v v', row by row. v has the slopes along x, along y and round the
// centre, then the reference, 1 and the residual.
RECORD(NormalSums) { float sum[21]; };
BUFFER_OF(NormalSums)

CONSTANT int summed_rows = 128;

// Sums `summed_rows` pixels of one column. Both pictures have packed rows.
FUNCTION NormalSums sum_alignment_column(IN(float) fixed_grey, IN(float) warped, Pixels size,
                                         WarpedFrame frame, BrightnessFit fit, int x, int top) {
  NormalSums sums;
  UNROLL
  for (int i = 0; i < 21; ++i) sums.sum[i] = 0.0f;
  // The pictures were blurred, so they disagree near the edge of either.
  for (int y = max(top, 2); y < min(top + summed_rows, size.height - 2); ++y) {
    if (x < 2 || x >= size.width - 2 || !is_covered(frame, x, y, 2.0f)) continue;
    const int at = y * size.pitch + x;
    float v[6];
    v[0] = 0.5f * (AT(fixed_grey, at + 1) - AT(fixed_grey, at - 1));
    v[1] = 0.5f * (AT(fixed_grey, at + size.pitch) - AT(fixed_grey, at - size.pitch));
    v[2] =
        v[1] * (float(x) - 0.5f * float(size.width - 1)) - v[0] * (float(y) - 0.5f * float(size.height - 1));
    v[3] = AT(fixed_grey, at);
    v[4] = 1.0f;
    v[5] = AT(warped, at) - fit.gain * v[3] - fit.bias;
    if (!(fabs(v[2] + v[5]) < 1.0e15f)) continue;
    const float weight = 1.0f / (1.0f + v[5] * v[5] / (fit.scale * fit.scale));
    UNROLL
    for (int row = 0; row < 6; ++row) {
      UNROLL
      for (int column = 0; column <= row; ++column)
        sums.sum[row * (row + 1) / 2 + column] += weight * v[row] * v[column];
    }
  }
  return sums;
}

END_SHARED
