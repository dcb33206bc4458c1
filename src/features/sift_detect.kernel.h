// Finds and refines extrema, and sorts them by falling response. They arrive in any order; the sort undoes
// that.
#include "features/sift.shared.h"
#include "runtime/group_scan.device.h"

#define STAGED_WIDTH (SEARCH_WIDTH + 2)
#define STAGED_PLANE (STAGED_WIDTH * (SEARCH_HEIGHT + 2))

// 256 buckets for each halving of the response, from 16 down.
FUNCTION int bucket_of(float response) {
  return clamp((float_bits(16.0f) - float_bits(response)) >> 15, 0, bucket_count - 1);
}

// One launch covers all octaves. Differences of Gaussians exist only in shared memory.
KERNEL(find_extrema, GROUP(32, 8), SHARED(float, staged, 5 * STAGED_PLANE), READS(float, levels),
       WRITES(int, places), WRITES(int, tally), VALUE(Octave, first), VALUE(int, tile_count),
       VALUE(int, room), VALUE(float, least_difference)) {
  Octave octave = first;
  int tile = min(GROUP_INDEX, tile_count - 1);
  while (tile >= search_tiles(octave)) {
    tile -= search_tiles(octave);
    octave = next_octave(octave);
  }
  const int tile_row = tile / search_tiles_across(octave);
  const int left = sift_border + (tile - tile_row * search_tiles_across(octave)) * SEARCH_WIDTH;
  const int top = sift_border + tile_row * SEARCH_HEIGHT;

  UNROLL
  for (int pass = 0; pass < (STAGED_PLANE + 255) / 256; ++pass) {
    const int i = pass * 256 + LOCAL_INDEX;
    if (i < STAGED_PLANE) {
      const int at = place_of(octave, 0, min(left - 1 + i % STAGED_WIDTH, octave.width - 1),
                              min(top - 1 + i / STAGED_WIDTH, octave.height - 1));
      float finer = AT(levels, at);
      UNROLL
      for (int layer = 0; layer < 5; ++layer) {
        const float coarser = AT(levels, at + (layer + 1) * octave.level_size);
        staged[layer * STAGED_PLANE + i] = coarser - finer;
        finer = coarser;
      }
    }
  }
  BARRIER();

  // Each invocation tests two pixels, one below the other, which share most of their neighbours.
  const int corner = 2 * LOCAL_Y * STAGED_WIDTH + LOCAL_X;
  float highest[10];
  float lowest[10];
  UNROLL
  for (int layer = 0; layer < 5; ++layer) {
    float high[4];
    float low[4];
    UNROLL
    for (int row = 0; row < 4; ++row) {
      const int at = layer * STAGED_PLANE + corner + row * STAGED_WIDTH;
      high[row] = max(staged[at], max(staged[at + 1], staged[at + 2]));
      low[row] = min(staged[at], min(staged[at + 1], staged[at + 2]));
    }
    highest[layer] = max(high[0], max(high[1], high[2]));
    lowest[layer] = min(low[0], min(low[1], low[2]));
    highest[5 + layer] = max(high[3], max(high[1], high[2]));
    lowest[5 + layer] = min(low[3], min(low[1], low[2]));
  }
  const int x = left + LOCAL_X;
  UNROLL
  for (int row = 0; row < 2; ++row) {
    const int y = top + 2 * LOCAL_Y + row;
    const bool inside =
        GROUP_INDEX < tile_count && x < octave.width - sift_border && y < octave.height - sift_border;
    UNROLL
    for (int layer = 1; layer <= 3; ++layer) {
      const int k = 5 * row + layer;
      const float value = staged[layer * STAGED_PLANE + corner + (row + 1) * STAGED_WIDTH + 1];
      const bool is_peak =
          value > least_difference && value >= max(highest[k - 1], max(highest[k], highest[k + 1]));
      const bool is_pit =
          value < -least_difference && value <= min(lowest[k - 1], min(lowest[k], lowest[k + 1]));
      if (inside && (is_peak || is_pit)) {
        const int slot = ATOMIC_ADD(AT(tally, tally_room_needed), 1);
        if (slot < room) AT(places, slot) = place_of(octave, layer, x, y);
      }
    }
  }
}

KERNEL(refine_extrema, GROUP(64, 1), READS(float, levels), READS(int, places), WRITES(Extremum, refined),
       WRITES(int, tally), VALUE(Octave, first), VALUE(int, room), VALUE(SiftLimits, limits)) {
  const int index = LINEAR_INDEX;
  if (index >= min(AT(tally, tally_room_needed), room)) return;
  const int place = AT(places, index);
  const Extremum extremum = refine_extremum(levels, octave_holding(first, place), place, limits);
  if (extremum.response < 0.0f) return;
  const int slot = ATOMIC_ADD(AT(tally, tally_refined), 1);
  AT(refined, slot) = extremum;
  ATOMIC_ADD(AT(tally, tally_buckets + bucket_of(extremum.response)), 1);
}

// Writes where each bucket starts. Filling the buckets then moves that to where it ends.
KERNEL(place_buckets, GROUP(256, 1), SHARED(int, sums, SCAN_LENGTH), READS(int, tally),
       WRITES(int, cursors)) {
  int sizes[16];
  int total = 0;
  UNROLL
  for (int i = 0; i < 16; ++i) {
    sizes[i] = AT(tally, tally_buckets + LOCAL_X * 16 + i);
    total += sizes[i];
  }
  GROUP_SCAN(sums, total);
  int start = SCAN_BEFORE(sums);
  UNROLL
  for (int i = 0; i < 16; ++i) {
    AT(cursors, LOCAL_X * 16 + i) = start;
    start += sizes[i];
  }
}

KERNEL(fill_buckets, GROUP(128, 1), READS(Extremum, refined), READS(int, tally), WRITES(int, cursors),
       WRITES(Extremum, bucketed)) {
  const int index = LINEAR_INDEX;
  if (index >= AT(tally, tally_refined)) return;
  const Extremum extremum = AT(refined, index);
  const int slot = ATOMIC_ADD(AT(cursors, bucket_of(extremum.response)), 1);
  AT(bucketed, slot) = extremum;
}

// Ranks each extremum within its bucket. Two samples can refine to the same point; all but one are rejected.
KERNEL(sort_buckets, GROUP(64, 1), READS(Extremum, bucketed), READS(int, cursors), WRITES(int, tally),
       WRITES(Extremum, sorted)) {
  const int index = LINEAR_INDEX;
  if (index >= AT(tally, tally_refined)) return;
  Extremum extremum = AT(bucketed, index);
  const int bucket = bucket_of(extremum.response);
  const int end = AT(cursors, bucket);
  const int begin = end - AT(tally, tally_buckets + bucket);
  int rank = begin;
  int repeats = 0;
  for (int other = begin; other < end; ++other) {
    const float response = AT(bucketed, other).response;
    const int place = AT(bucketed, other).place;
    rank += comes_before(response, place, extremum) ? 1 : 0;
    repeats += place == extremum.place && response == extremum.response && other < index ? 1 : 0;
  }
  if (repeats > 0) {
    extremum.response = -1.0f;
    ATOMIC_ADD(AT(tally, tally_repeats), 1);
  }
  AT(sorted, rank + repeats) = extremum;
}
