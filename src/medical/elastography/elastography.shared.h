#pragma once

#include "medical/elastography/windows.shared.h"
#include "medical/render/display.shared.h"

BEGIN_SHARED

RECORD(StrainFit) {
  Windows windows;
  int radius;  // In windows.
  float least_correlation;
};

// A window's whole motion: the guide's, and the shift that remained.
FUNCTION Motion motion_of_window(Windows windows, IN(Peak) peaks, IN(Motion) guide, MotionGrid grid, int row,
                                 int position) {
  const float shift = AT(peaks, row * windows.positions + position).shift;
  const Motion motion = motion_at(guide, grid, row / windows.shape.lines, row % windows.shape.lines,
                                  centre_of_window(windows, position) + shift);
  return make_motion(motion.axial + shift, motion.lateral);
}

// The least-squares slope of the displacement round a window, with compression positive. It is 0 unless most
// of those windows can be trusted, as some always correlate by chance.
FUNCTION float strain_at(StrainFit fit, IN(Peak) peaks, IN(float) displacement, int pitch, int row,
                         int position) {
  const int first = max(position - fit.radius, 0);
  const int last = min(position + fit.radius, fit.windows.positions - 1);
  float count = 0.0f;
  float x = 0.0f;
  float xx = 0.0f;
  float y = 0.0f;
  float xy = 0.0f;
  for (int at = first; at <= last; ++at) {
    const Peak peak = AT(peaks, row * fit.windows.positions + at);
    // A shift at the end of the search is no peak, or is one of the wrong cycle.
    if (peak.height < fit.least_correlation || fabs(peak.shift) >= float(fit.windows.search)) continue;
    const float offset = float(at - position);
    const float moved = AT(displacement, row * pitch + at) - AT(displacement, row * pitch + position);
    count += 1.0f;
    x += offset;
    xx += offset * offset;
    y += moved;
    xy += offset * moved;
  }
  // Two comparisons, since one with max() aborts the compiler of PoCL 6.
  if (count < 2.0f || count < 0.6f * float(last - first + 1)) return 0.0f;
  const float strain = (x * y - count * xy) / (count * xx - x * x) / float(fit.windows.stride);
  return strain != 0.0f ? strain : 1.0e-20f;  // Exactly 0 stands for no answer.
}

RECORD(StrainPicture) {
  int width;
  int height;  // The height of one channel's picture.
  int b_mode_pitch;
  int correlation_pitch;
  int strain_pitch;
  float levels_per_strain;
};

// One pixel of the elastogram's picture, with red in the lowest byte: the B-mode grey, with the strain's
// colour blended over it where the correlation is high enough.
FUNCTION uint strain_pixel(StrainFit fit, StrainPicture picture, IN(u8) b_mode, IN(float) scores,
                           IN(float) strains, IN(uint) palette, int x, int row) {
  const RfShape shape = fit.windows.shape;
  const int line = row / picture.height * shape.lines +
                   min(int((float(x) + 0.5f) * float(shape.lines) / float(picture.width)), shape.lines - 1);
  const float depth = float(shape.samples) / float(picture.height);
  const int first = min(int(float(row % picture.height) * depth), shape.samples - 1);
  const int end = clamp(int(float(row % picture.height + 1) * depth), first + 1, shape.samples);
  int sum = 0;
  for (int at = first; at < end; ++at) sum += int(AT(b_mode, line * picture.b_mode_pitch + at));
  const uint grey = uint(sum / (end - first)) * 0x010101u;
  const int position =
      min(max((first + end - fit.windows.length_of_one + fit.windows.stride) / 2, 0) / fit.windows.stride,
          fit.windows.positions - 1);
  const float strain = AT(strains, line * picture.strain_pitch + position);
  if (strain == 0.0f || AT(scores, line * picture.correlation_pitch + position) < fit.least_correlation)
    return grey;
  const float level = strain * picture.levels_per_strain;
  return alpha_blend(grey, AT(palette, level > 0.0f ? int(min(level, 255.0f)) : 0), 0.6f);
}

END_SHARED
