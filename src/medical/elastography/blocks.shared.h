#pragma once

#include "medical/elastography/motion.shared.h"

BEGIN_SHARED

// Lengths in this file are in cells of the reduced envelopes.
CONSTANT int block_length = 48;
CONSTANT int block_lines = 16;
CONSTANT int block_step = 24;
CONSTANT int band_step = 8;
// How far the search goes from the prediction, while the tissue is being followed and once it is lost.
CONSTANT int near_axial_radius = 5;
CONSTANT int near_lateral_radius = 2;
CONSTANT int wide_lateral_radius = 12;
// The correlation that a match needs. A wide search has more chances to find a false one.
CONSTANT float near_least_score = 0.5f;
CONSTANT float wide_least_score = 0.7f;
CONSTANT float largest_slope = 0.2f;

RECORD(Blocks) {
  RfShape cells;
  int cell_samples;
  int cell_lines;
  int depths;
  int bands;
  int wide_axial_radius;
};

RECORD(BlockMatch) {
  float axial;
  float lateral;
  float slope;  // Of `axial` with depth.
  float score;  // 0 if nothing matched, and the rest is only a prediction.
};
BUFFER_OF(BlockMatch)

// The square root of a cell's mean envelope, which keeps a bright reflector from outweighing the speckle.
FUNCTION float reduced_envelope(IN(float) envelope, RfShape shape, Blocks blocks, int row, int x) {
  const int channel = row / blocks.cells.lines;
  const int line = channel * shape.lines + row % blocks.cells.lines * blocks.cell_lines;
  float sum = 0.0f;
  for (int j = 0; j < blocks.cell_lines; ++j) {
    for (int i = 0; i < blocks.cell_samples; ++i)
      sum += AT(envelope, (line + j) * shape.samples + min(x * blocks.cell_samples + i, shape.samples - 1));
  }
  return sqrt(sum);
}

// One block, and the shifts that are tried for it.
RECORD(BlockSearch) {
  BlockMatch predicted;
  int direction;
  int first_line;
  int lines;
  int top;
  int least_axial;
  int least_lateral;
  int axial_count;
  int lateral_count;
  float least_score;
};

// Predicts a block's motion from the best of the three blocks before it in the sweep. `direction` is 1 on the
// way down, -1 on the way up, and 0 at the start.
FUNCTION BlockSearch plan_search(IN(BlockMatch) previous, Blocks blocks, int channel, int band, int depth,
                                 int direction) {
  BlockMatch guess;
  guess.axial = 0.0f;
  guess.lateral = 0.0f;
  guess.slope = 0.0f;
  guess.score = 0.0f;
  if (direction != 0) {
    const int first = channel * blocks.bands;
    guess = AT(previous, first + band);
    for (int side = -1; side <= 1; side += 2) {
      const BlockMatch other = AT(previous, first + clamp(band + side, 0, blocks.bands - 1));
      if (other.score > guess.score + 0.1f) guess = other;
    }
    guess.axial += guess.slope * float(direction * block_step);
  }
  const bool is_lost = guess.score == 0.0f && direction >= 0;
  const int axial_radius = is_lost ? blocks.wide_axial_radius : near_axial_radius;
  const int lateral_radius = min(is_lost ? wide_lateral_radius : near_lateral_radius, blocks.cells.lines / 4);
  BlockSearch search;
  search.predicted = guess;
  search.direction = direction;
  search.lines = min(block_lines, blocks.cells.lines);
  search.first_line =
      clamp(band * band_step - (block_lines - band_step) / 2, 0, blocks.cells.lines - search.lines);
  search.top = depth * block_step;
  search.least_axial = int(floor(guess.axial + 0.5f)) - axial_radius;
  search.least_lateral = int(floor(guess.lateral + 0.5f)) - lateral_radius;
  search.axial_count = 2 * axial_radius + 1;
  search.lateral_count = 2 * lateral_radius + 1;
  search.least_score = is_lost ? wide_least_score : near_least_score;
  return search;
}

FUNCTION float envelope_at(IN(float) cells, Blocks blocks, int channel, int line, int x) {
  return AT(cells,
            (channel * blocks.cells.lines + clamp(line, 0, blocks.cells.lines - 1)) * blocks.cells.samples +
                clamp(x, 0, blocks.cells.samples - 1));
}

// An element of the block, which is stretched about its middle by the predicted strain.
FUNCTION float block_element(IN(float) before, Blocks blocks, BlockSearch search, int channel, int element) {
  const float middle = 0.5f * float(block_length - 1);
  const float at =
      float(search.top) + middle + (float(element % block_length) - middle) / (1.0f + search.predicted.slope);
  const int x = int(floor(at));
  const int line = search.first_line + element / block_length;
  const float first = envelope_at(before, blocks, channel, line, x);
  return first + (envelope_at(before, blocks, channel, line, x + 1) - first) * (at - float(x));
}

// Ranks a shift by its score, less a little for its distance from the prediction. The low 12 bits are its
// index.
FUNCTION int rank_of_shift(BlockSearch search, int shift, float score) {
  const int samples_away = shift % search.axial_count - search.axial_count / 2;
  const int lines_away = shift / search.axial_count - search.lateral_count / 2;
  const float axial = float(samples_away) / float(search.axial_count);
  const float lateral = float(lines_away) / float(search.lateral_count);
  return int((score - 0.1f * (axial * axial + lateral * lateral) + 3.0f) * 65536.0f) * 4096 + shift;
}

// The shift that is `axial` and `lateral` steps from another, or that one itself at the search's edge.
FUNCTION int shift_beside(BlockSearch search, int shift, int axial, int lateral) {
  return clamp(shift / search.axial_count + lateral, 0, search.lateral_count - 1) * search.axial_count +
         clamp(shift % search.axial_count + axial, 0, search.axial_count - 1);
}

FUNCTION float parabola_peak(float before, float best, float after) {
  const float curvature = 2.0f * best - before - after;
  return curvature > 1.0e-6f ? clamp(0.5f * (after - before) / curvature, -0.5f, 0.5f) : 0.0f;
}

// The match at the best shift, given its score and those of the shifts above, below, left and right of it.
FUNCTION BlockMatch accept_match(BlockSearch search, int shift, float score, float4 beside) {
  BlockMatch found = search.predicted;
  found.score = 0.0f;
  if (score < search.least_score) return found;
  found.score = score;
  found.axial =
      float(search.least_axial + shift % search.axial_count) + parabola_peak(beside.x, score, beside.y);
  const int lines = search.least_lateral + shift / search.axial_count;
  found.lateral = float(lines) + parabola_peak(beside.z, score, beside.w);
  if (search.predicted.score > 0.0f) {
    found.slope = clamp(
        found.slope + 0.5f * (found.axial - search.predicted.axial) / float(search.direction * block_step),
        -largest_slope, largest_slope);
  }
  return found;
}

// On the way up, a block keeps what it found on the way down only if that was better.
FUNCTION BlockMatch better_match(BlockMatch down, BlockMatch up) {
  if (down.score > up.score) return down;
  return up;
}

// A node of the coarse field, in samples and lines: the median of three bands, which drops a false match.
// `matches` has a row of all bands and channels for each depth.
FUNCTION Motion motion_of_blocks(IN(BlockMatch) matches, Blocks blocks, int node) {
  const int band = node / blocks.depths % blocks.bands;
  const int at = node % blocks.depths * blocks.cells.channels * blocks.bands + node / blocks.depths;
  const BlockMatch left = AT(matches, band > 0 ? at - 1 : at);
  const BlockMatch own = AT(matches, at);
  const BlockMatch right = AT(matches, band + 1 < blocks.bands ? at + 1 : at);
  return make_motion(median_of_three(left.axial, own.axial, right.axial) * float(blocks.cell_samples),
                     median_of_three(left.lateral, own.lateral, right.lateral) * float(blocks.cell_lines));
}

END_SHARED
