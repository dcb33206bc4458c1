#pragma once

#include "medical/elastography/motion.shared.h"

BEGIN_SHARED

CONSTANT int windows_per_group = 16;  // The correlation windows that one workgroup tracks.
CONSTANT int largest_residual = 31;   // The widest search that is left once a guide has been applied.

// The correlation windows. A line has `positions` of them, `stride` samples apart.
RECORD(Windows) {
  RfShape shape;
  int positions;
  int length_of_one;
  int stride;
  int search;
};

RECORD(Peak) {
  float shift;
  float height;
};
BUFFER_OF(Peak)

FUNCTION float centre_of_window(Windows windows, int position) {
  return float(position * windows.stride) + 0.5f * float(windows.length_of_one - 1);
}

// Interpolates an RF line with Lagrange's cubic, which shifts the carrier's phase less than Keys's does.
FUNCTION float rf_at(IN(float) rf, RfShape shape, int line, int x, float t) {
  const int row = line * shape.samples;
  const float a = AT(rf, row + clamp(x - 1, 0, shape.samples - 1));
  const float b = AT(rf, row + clamp(x, 0, shape.samples - 1));
  const float c = AT(rf, row + clamp(x + 1, 0, shape.samples - 1));
  const float d = AT(rf, row + clamp(x + 2, 0, shape.samples - 1));
  return (t - 1.0f) * (t - 2.0f) * (3.0f * (t + 1.0f) * b - t * a) / 6.0f +
         (t + 1.0f) * t * ((t - 1.0f) * d - 3.0f * (t - 2.0f) * c) / 6.0f;
}

// The second frame's echo of the tissue at a place of the first. Tissue that has left the frame is silent.
FUNCTION float warped_echo(IN(float) after, RfShape shape, IN(Motion) guide, MotionGrid grid, int row,
                           int x) {
  const int channel = row / shape.lines;
  const int line = row % shape.lines;
  const Motion motion = motion_at(guide, grid, channel, line, float(x));
  const float across = float(line) + motion.lateral;
  if (across < -1.0f || across > float(shape.lines)) return 0.0f;
  const float inside = clamp(across, 0.0f, float(shape.lines - 1));
  const int left = int(inside);
  const float whole = floor(motion.axial);
  const float first = rf_at(after, shape, channel * shape.lines + left, x + int(whole), motion.axial - whole);
  const float second = rf_at(after, shape, channel * shape.lines + min(left + 1, shape.lines - 1),
                             x + int(whole), motion.axial - whole);
  return first + (second - first) * (inside - float(left));
}

// Finds the subsample peak by fitting a cosine through three correlations. A parabola would be biased, since
// the correlation oscillates at the carrier's frequency.
FUNCTION Peak cosine_fit_peak(float before, float best, float after) {
  Peak peak;
  peak.shift = 0.0f;
  peak.height = best;
  const float cosine = (before + after) / (2.0f * best);
  if (best > 0.0f && fabs(cosine) < 0.9999f) {
    const float sine = sqrt(1.0f - cosine * cosine);
    const float slant = (after - before) / (2.0f * sine);
    peak.shift = clamp(atan2(slant, best) / atan2(sine, cosine), -0.5f, 0.5f);
    peak.height = min(sqrt(best * best + slant * slant), 1.0f);
  }
  return peak;
}

// The median shift of the five windows round one. A window that locked on to the wrong cycle of the carrier,
// which is called peak hopping, is far from it.
FUNCTION float median_shift(Windows windows, IN(Peak) peaks, int row, int position) {
  const int first = max(min(position - 2, windows.positions - 5), 0);
  float five[5];
  UNROLL
  for (int i = 0; i < 5; ++i)
    five[i] = AT(peaks, row * windows.positions + min(first + i, windows.positions - 1)).shift;
  return median_of_three(max(min(five[0], five[1]), min(five[2], five[3])),
                         min(max(five[0], five[1]), max(five[2], five[3])), five[4]);
}

// The guide's motion at a window, with the window's residual shift. A doubtful shift is replaced by the
// median of those round it, on this line and the two beside it.
FUNCTION Motion corrected_motion(Windows windows, IN(Peak) peaks, IN(Motion) guide, MotionGrid grid, int row,
                                 int position) {
  const int line = row % windows.shape.lines;
  const float usual =
      median_of_three(median_shift(windows, peaks, line > 0 ? row - 1 : row, position),
                      median_shift(windows, peaks, row, position),
                      median_shift(windows, peaks, line + 1 < windows.shape.lines ? row + 1 : row, position));
  const Peak own = AT(peaks, row * windows.positions + position);
  const float shift = own.height > 0.5f && fabs(own.shift - usual) < 1.5f ? own.shift : usual;
  const Motion motion =
      motion_at(guide, grid, row / windows.shape.lines, line, centre_of_window(windows, position) + shift);
  return make_motion(motion.axial + shift, motion.lateral);
}

// A node of a smoother field: the least-squares line through five nodes of its band, at that node.
FUNCTION Motion smoothed_motion(IN(Motion) nodes, int depths, int node) {
  const int depth = node % depths;
  const int count = min(depths, 5);
  const int first = clamp(depth - 2, 0, depths - count);
  const float middle = float(first) + 0.5f * float(count - 1);
  const float spread = max(float(count * (count * count - 1)) / 12.0f, 0.5f);
  Motion sum = make_motion(0.0f, 0.0f);
  for (int i = first; i < first + count; ++i) {
    const Motion other = AT(nodes, node - depth + i);
    const float weight = 1.0f / float(count) + (float(i) - middle) * (float(depth) - middle) / spread;
    sum = make_motion(sum.axial + weight * other.axial, sum.lateral + weight * other.lateral);
  }
  return sum;
}

END_SHARED
