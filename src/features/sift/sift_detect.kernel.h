// Finds and refines SIFT's extrema, and bucket-sorts them by falling response. Atomic counters list them in
// any order, and the sort makes the result deterministic.
#include "features/sift/sift.shared.h"
#include "runtime/group_scan.device.h"

// The number of rows that each invocation of the search takes.
#define SEARCH_ROWS (SEARCH_HEIGHT / 2)

// The bucket of a response. There are 256 for each halving of the response, from 16 down.
FUNCTION int bucket_of(float response) {
  return clamp((float_bits(16.0f) - float_bits(response)) >> 15, 0, bucket_count - 1);
}

// Lists the extrema of all octaves in one launch. An invocation walks down four columns, and differences of
// Gaussians exist only in its registers. Arrays of 12 hold the three layers of those columns. `fours` is the
// same buffer as `levels`, read as vectors.
KERNEL(find_extrema, GROUP(32, 2), READS(float, levels), READS(float4, fours), WRITES(int, places),
       WRITES(int, tally), VALUE(SiftLayout, runs), VALUE(int, tile_count), VALUE(float, least_difference),
       WORK(5000)) {
  Octave octave = first_octave(runs, GROUP_Z);
  int tile = GROUP_INDEX;
  if (tile >= tile_count) return;
  while (tile >= search_tiles(octave)) {
    tile -= search_tiles(octave);
    octave = next_octave(octave);
  }
  const int tile_row = tile / search_tiles_across(octave);
  const int left = search_left + (tile - tile_row * search_tiles_across(octave)) * SEARCH_WIDTH + 4 * LOCAL_X;
  const int top = sift_border + tile_row * SEARCH_HEIGHT + LOCAL_Y * SEARCH_ROWS;
  if (left >= octave.width - sift_border) return;

  // These describe the previous row. `values` has its differences of Gaussians, `row_high` and `row_low` have
  // the extremes of their neighbours within that row, and `high` and `low` include the row above it too.
  float values[12];
  float row_high[12];
  float row_low[12];
  float high[12];
  float low[12];
  UNROLL
  for (int i = 0; i < 12; ++i) values[i] = row_high[i] = row_low[i] = high[i] = low[i] = 0.0f;
  for (int y = top - 1; y <= min(top + SEARCH_ROWS, octave.height - sift_border); ++y) {
    float blurred[6 * 6];
    UNROLL
    for (int level = 0; level < 6; ++level) {
      const int at = place_of(octave, level, left, y);
      const float4 four = AT(fours, at >> 2);
      blurred[6 * level] = AT(levels, at - 1);
      blurred[6 * level + 1] = four.x;
      blurred[6 * level + 2] = four.y;
      blurred[6 * level + 3] = four.z;
      blurred[6 * level + 4] = four.w;
      blurred[6 * level + 5] = AT(levels, at + 4);
    }
    float differences[5 * 6];
    UNROLL
    for (int i = 0; i < 5 * 6; ++i) differences[i] = blurred[i + 6] - blurred[i];
    // Takes the extremes over three adjacent layers. Two such triples share a pair, which is compared once.
    float highest[3 * 6];
    float lowest[3 * 6];
    UNROLL
    for (int i = 0; i < 3 * 6; ++i) {
      const int pair = i % 6 + (i < 12 ? 6 : 18);
      const int lone = i < 6 ? i : i < 12 ? i + 12 : i;
      highest[i] = max(max(differences[pair], differences[pair + 6]), differences[lone]);
      lowest[i] = min(min(differences[pair], differences[pair + 6]), differences[lone]);
    }
    int found = 0;
    UNROLL
    for (int i = 0; i < 12; ++i) {
      const int pair = i / 4 * 6 + (i & 2) + 1;
      const int lone = pair + ((i & 1) != 0 ? 2 : -1);
      const float most = max(max(highest[pair], highest[pair + 1]), highest[lone]);
      const float least = min(min(lowest[pair], lowest[pair + 1]), lowest[lone]);
      const bool is_peak = values[i] > least_difference && values[i] >= high[i] && values[i] >= most;
      const bool is_pit = values[i] < -least_difference && values[i] <= low[i] && values[i] <= least;
      found |= is_peak || is_pit ? 1 << i : 0;
      high[i] = max(row_high[i], most);
      low[i] = min(row_low[i], least);
      row_high[i] = most;
      row_low[i] = least;
      values[i] = differences[(i / 4 + 1) * 6 + i % 4 + 1];
    }
    for (found = y > top ? found : 0; found != 0; found &= found - 1) {
      const int i = int(count_bits(uint((found & -found) - 1)));
      const int x = left + i % 4;
      if (x < sift_border || x >= octave.width - sift_border) continue;
      const int slot = ATOMIC_ADD(TALLY(tally_capacity_needed), 1);
      if (slot < runs.candidates) CANDIDATE(places, slot) = place_of(octave, i / 4 + 1, x, y - 1);
    }
  }
}

KERNEL(refine_extrema, GROUP(64, 1), READS(float, levels), READS(int, places), READS(u8, mask),
       WRITES(Extremum, refined), WRITES(int, tally), VALUE(SiftLayout, runs), VALUE(SiftLimits, limits),
       VALUE(int, mask_pitch), VALUE(int, mask_stride), VALUE(int, doubled), WORK(1000)) {
  const int index = LINEAR_INDEX;
  if (index >= min(TALLY(tally_capacity_needed), runs.candidates)) return;
  const int place = CANDIDATE(places, index);
  const Octave octave = octave_holding(first_octave(runs, GROUP_Z), place);
  const Extremum extremum = refine_extremum(levels, octave, place, limits);
  if (extremum.response < 0.0f) return;
  if (mask_pitch > 0 && !is_unmasked(mask, GROUP_Z * mask_stride, mask_pitch, octave, extremum, doubled))
    return;
  const int slot = ATOMIC_ADD(TALLY(tally_refined), 1);
  CANDIDATE(refined, slot) = extremum;
  ATOMIC_ADD(TALLY(tally_buckets + bucket_of(extremum.response)), 1);
}

// A prefix sum sets each cursor to the start of its bucket. fill_buckets then advances it to the end.
KERNEL(place_buckets, GROUP(256, 1), SHARED(int, sums, SCAN_LENGTH), READS(int, tally), WRITES(int, cursors),
       VALUE(SiftLayout, runs)) {
  int sizes[16];
  int total = 0;
  UNROLL
  for (int i = 0; i < 16; ++i) {
    sizes[i] = TALLY(tally_buckets + LOCAL_X * 16 + i);
    total += sizes[i];
  }
  GROUP_SCAN(sums, total);
  int start = SCAN_BEFORE(sums);
  UNROLL
  for (int i = 0; i < 16; ++i) {
    AT(cursors, GROUP_Z * bucket_count + LOCAL_X * 16 + i) = start;
    start += sizes[i];
  }
}

KERNEL(fill_buckets, GROUP(128, 1), READS(Extremum, refined), READS(int, tally), WRITES(int, cursors),
       WRITES(Extremum, bucketed), VALUE(SiftLayout, runs)) {
  const int index = LINEAR_INDEX;
  if (index >= TALLY(tally_refined)) return;
  const Extremum extremum = CANDIDATE(refined, index);
  const int slot = ATOMIC_ADD(AT(cursors, GROUP_Z * bucket_count + bucket_of(extremum.response)), 1);
  CANDIDATE(bucketed, slot) = extremum;
}

// Ranks each extremum within its bucket. Two samples can refine to the same point; all but one are rejected.
KERNEL(sort_buckets, GROUP(64, 1), READS(Extremum, bucketed), READS(int, cursors), WRITES(int, tally),
       WRITES(Extremum, sorted), VALUE(SiftLayout, runs), WORK(runs.candidates / 2)) {
  const int index = LINEAR_INDEX;
  if (index >= TALLY(tally_refined)) return;
  Extremum extremum = CANDIDATE(bucketed, index);
  const int bucket = bucket_of(extremum.response);
  const int end = AT(cursors, GROUP_Z * bucket_count + bucket);
  const int begin = end - TALLY(tally_buckets + bucket);
  int rank = begin;
  int repeats = 0;
  for (int other = begin; other < end; ++other) {
    const float response = CANDIDATE(bucketed, other).response;
    const int place = CANDIDATE(bucketed, other).place;
    rank += comes_before(response, place, extremum) ? 1 : 0;
    repeats += place == extremum.place && response == extremum.response && other < index ? 1 : 0;
  }
  if (repeats > 0) {
    extremum.response = -1.0f;
    ATOMIC_ADD(TALLY(tally_repeats), 1);
  }
  CANDIDATE(sorted, rank + repeats) = extremum;
}
