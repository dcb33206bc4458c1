// Each cell first goes to the photo that has it most centrally. The border between two neighbours then moves
// to the path along which they differ least, within the cells where those two have the best claims. Those
// cells are different for every pair, so all seams are found at once.
#pragma once

#include "stitch/sketch.shared.h"

BEGIN_SHARED

// The two photos with the best claims to a cell; -1 for none. The second covers it.
RECORD(Claimants) {
  int first;
  int second;
};
BUFFER_OF(Claimants)

// A path of one position for each step, down or across an overlap. Photo a keeps the positions up to the
// path.
RECORD(Seam) {
  Overlap overlap;

  int runs_down;
  int steps;
  int positions;
  int first_cost;  // steps x positions of them
  int first_step;
};
BUFFER_OF(Seam)

#define MAX_SEAM_POSITIONS 1024
// The cost of a cell outside the pair's own; more than any inside.
CONSTANT int off_limits = 4096;

FUNCTION Claimants find_claimants(IN(uint) pixels, IN(Thumbnail) thumbnails, int count, int grid_width, int x,
                                  int y) {
  Claimants claimants;
  claimants.first = -1;
  claimants.second = -1;
  int first_claim = 0;
  int second_claim = 0;
  for (int i = 0; i < count; ++i) {
    const Thumbnail thumbnail = AT(thumbnails, i);
    const int column = x - thumbnail.x + (x < thumbnail.x ? grid_width : 0);
    const int row = y - thumbnail.y;
    if (column >= thumbnail.width || row < 0 || row >= thumbnail.height) continue;
    const int claim = top_byte(AT(pixels, thumbnail.offset + row * thumbnail.width + column));
    if (claim > first_claim) {
      claimants.second = claimants.first;
      second_claim = first_claim;
      claimants.first = i;
      first_claim = claim;
    } else if (claim > second_claim) {
      claimants.second = i;
      second_claim = claim;
    }
  }
  if (second_claim < least_covering_claim) claimants.second = -1;
  return claimants;
}

FUNCTION int seam_x(Seam seam, int step, int position) { return seam.runs_down != 0 ? position : step; }
FUNCTION int seam_y(Seam seam, int step, int position) { return seam.runs_down != 0 ? step : position; }

FUNCTION int cell_of(Overlap overlap, int grid_width, int x, int y) {
  const int column = overlap.x + x;
  return (overlap.y + y) * grid_width + (column < grid_width ? column : column - grid_width);
}

FUNCTION bool is_contested(Claimants claimants, Overlap overlap) {
  return min(claimants.first, claimants.second) == min(overlap.a, overlap.b) &&
         max(claimants.first, claimants.second) == max(overlap.a, overlap.b);
}

FUNCTION int channel_gap(uint a, uint b, int channel) {
  return max(channel_of(a, channel), channel_of(b, channel)) -
         min(channel_of(a, channel), channel_of(b, channel));
}

FUNCTION int seam_cost(IN(uint) pixels, IN(Claimants) claimants, Seam seam, int grid_width, int step,
                       int position) {
  const Overlap overlap = seam.overlap;
  const int x = seam_x(seam, step, position);
  const int y = seam_y(seam, step, position);
  if (!is_contested(AT(claimants, cell_of(overlap, grid_width, x, y)), overlap)) return off_limits;
  // Summed over the neighbours too, which keeps the blend's reach away from what differs.
  int difference = 0;
  for (int k = 0; k < 9; ++k) {
    const int near_x = clamp(x + k % 3 - 1, 0, overlap.width - 1);
    const int near_y = clamp(y + k / 3 - 1, 0, overlap.height - 1);
    const uint a = pixel_of_a(pixels, overlap, near_x, near_y);
    const uint b = pixel_of_b(pixels, overlap, near_x, near_y);
    difference += channel_gap(a, b, 0) + channel_gap(a, b, 1) + channel_gap(a, b, 2);
  }
  // Where nothing differs, the seam stays midway, which leaves room to blend on both sides.
  const int a_claim = top_byte(pixel_of_a(pixels, overlap, x, y));
  const int b_claim = top_byte(pixel_of_b(pixels, overlap, x, y));
  const int imbalance = 256 * (a_claim - b_claim) / (a_claim + b_claim);
  return min(difference + imbalance * imbalance / 256, off_limits - 1);
}

// Which of three totals in the step before is the least: -1, 0 or 1. Going straight wins a tie.
FUNCTION int cheapest_turn(int before, int straight, int after) {
  return straight <= min(before, after) ? 0 : before <= after ? -1 : 1;
}

END_SHARED
