// The layout of SIFT's Gaussian pyramid: one buffer of floats, octave after octave, level after level.
#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

CONSTANT int sift_layers = 3;
CONSTANT int sift_levels = 6;
CONSTANT float sift_sigma = 1.6f;
// No extremum lies nearer than this to an octave's edge.
CONSTANT int sift_border = 5;

RECORD(Octave) {
  int index;
  int offset;
  int width;
  int height;
  int pitch;  // a multiple of 16, so that whole vectors can be stored
  int level_size;
};

FUNCTION Octave make_octave(int index, int offset, int width, int height) {
  Octave octave;
  octave.index = index;
  octave.offset = offset;
  octave.width = width;
  octave.height = height;
  octave.pitch = (width + 15) & ~15;
  octave.level_size = octave.pitch * height;
  return octave;
}

FUNCTION int octave_end(Octave octave) { return octave.offset + sift_levels * octave.level_size; }

FUNCTION Octave next_octave(Octave octave) {
  return make_octave(octave.index + 1, octave_end(octave), octave.width / 2, octave.height / 2);
}

FUNCTION bool can_hold_extrema(Octave octave) { return min(octave.width, octave.height) > 2 * sift_border; }

// The index of a sample in the pyramid's buffer.
FUNCTION int place_of(Octave octave, int level, int x, int y) {
  return octave.offset + level * octave.level_size + y * octave.pitch + x;
}

FUNCTION Octave octave_holding(Octave first, int place) {
  Octave octave = first;
  while (place >= octave_end(octave)) octave = next_octave(octave);
  return octave;
}

// The centre and one side of a Gaussian.
RECORD(Taps) { float weight[14]; };

// The steps of blur_level. Those from 1 to 3 make that level from the one before.
#define FROM_GREY 0
#define FROM_DOUBLED_GREY 4
// In a small octave, launches cost more than arithmetic. There one step makes levels 1 to 3 from level 0.
#define THREE_LEVELS 5

#define BLUR_RADIUS(step) \
  ((step) == THREE_LEVELS ? 13 : (step) == 3 ? 8 : (step) == FROM_GREY || (step) == 2 ? 6 : 5)
// In each pass, a workgroup of blur_level writes this many rows, and 256 columns less the halo on each side.
#define BLUR_ROWS(step) ((step) == THREE_LEVELS ? 8 : 16)
#define BLUR_HALO(step) ((BLUR_RADIUS(step) + 3) / 4 * 4)
#define BLUR_COLUMNS(step) (256 - 2 * BLUR_HALO(step))

// The same for blur_last_levels, which reads every other pixel. Its halo counts only those.
#define LAST_ROWS 16
#define LAST_HALO 10
#define LAST_COLUMNS (256 - 4 * LAST_HALO)

FUNCTION int last_tiles_across(Octave octave) { return (octave.width + LAST_COLUMNS - 1) / LAST_COLUMNS; }

// The number of passes is a power of two, given by its logarithm.
FUNCTION int last_tiles(Octave octave, int log_passes) {
  return last_tiles_across(octave) * ((((octave.height - 1) / LAST_ROWS) >> log_passes) + 1);
}

END_SHARED
