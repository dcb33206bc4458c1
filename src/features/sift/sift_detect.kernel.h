// Finds and refines SIFT's extrema, and bucket-sorts them by falling response. Atomic counters list them in
// any order, and the sort makes the result deterministic.
#include "features/sift/sift.shared.h"
#include "runtime/group_scan.device.h"

#define BRIEF_KERNELS

// The bucket of a response. There are 256 for each halving of the response, from 16 down.
FUNCTION int bucket_of(float response) {
  return clamp((float_bits(16.0f) - float_bits(response)) >> 15, 0, bucket_count - 1);
}

// The search compares the bits of floats as integers, since some cards take the largest of three in one step.
// A peak is positive, and among positive floats a higher one has the higher int. A pit is negative, and among
// negative floats a lower one has the higher uint.
#define MAX3(a, b, c) max(max(a, b), c)

// The search reads only layers 1 to 3, which saves a third of its traffic. This compares what it has found
// with the neighbours in layer 0 or 4.
FUNCTION bool beats_outer_layer(IN(float) levels, Octave octave, int place) {
  const bool is_lowest = place < place_of(octave, 2, 0, 0);
  if (!is_lowest && place < place_of(octave, sift_layers, 0, 0)) return true;
  const float value = difference_at(levels, octave, place);
  const int outer = place + (is_lowest ? -octave.level_size : octave.level_size);
  float most = value;
  float least = value;
  UNROLL
  for (int i = 0; i < 9; ++i) {
    const float other = difference_at(levels, octave, outer + (i / 3 - 1) * octave.pitch + i % 3 - 1);
    most = max(most, other);
    least = min(least, other);
  }
  return value == (value > 0.0f ? most : least);
}

// Finds and refines the extrema of all octaves in one launch. An invocation walks down four columns, and
// differences of Gaussians exist only in its registers. Arrays of 12 hold the three layers of those columns.
// `fours` is the same buffer as `levels`, read as vectors. `arrivals` gets each extremum's place in its
// bucket.
KERNEL(find_extrema, GROUP(32, 2), SHARED(int, found_in_row, MOST_SEARCH_ROWS * 64), SHARED(int, places, 64),
       SHARED(int, total, 1), READS(float, levels), READS(float4, fours), READS(u8, mask),
       WRITES(Extremum, refined), WRITES(int, arrivals), WRITES(int, tally), VALUE(SiftLayout, runs),
       VALUE(SiftLimits, limits), VALUE(int, tile_count), VALUE(int, rows), VALUE(int, mask_pitch),
       VALUE(int, mask_stride), VALUE(int, doubled), WORK(2000 + 500 * rows)) {
  Octave octave = first_octave(runs, GROUP_Z);
  // The last tiles come first, since the cache still has them from the blur.
  int tile = max(tile_count - 1 - GROUP_INDEX, 0);
  while (tile >= search_tiles(octave, rows)) {
    tile -= search_tiles(octave, rows);
    octave = next_octave(octave);
  }
  const int tile_row = tile / search_tiles_across(octave);
  const int left = search_left + (tile - tile_row * search_tiles_across(octave)) * SEARCH_WIDTH + 4 * LOCAL_X;
  const int top = sift_border + (2 * tile_row + LOCAL_Y) * rows;
  int inside = 0;
  UNROLL
  for (int i = 0; i < 4; ++i)
    inside |= left + i >= sift_border && left + i < octave.width - sift_border ? 0x111 << i : 0;
  const int bottom =
      inside != 0 && GROUP_INDEX < tile_count ? min(top + rows, octave.height - sift_border) : 0;
  if (LOCAL_INDEX == 0) total[0] = 0;
  BARRIER();

  // These describe the previous row. `values` has its differences of Gaussians, `row_high` and `row_low` have
  // the extremes of their neighbours within that row, and `high` and `low` include the row above it too, and
  // the threshold.
  float values[12];
  int row_high[12];
  uint row_low[12];
  int high[12];
  uint low[12];
  UNROLL
  for (int i = 0; i < 12; ++i) {
    values[i] = 0.0f;
    row_high[i] = high[i] = 0;
    row_low[i] = low[i] = 0u;
  }
  const int least_peak = float_bits(limits.least_difference) + 1;
  const uint least_pit = uint(least_peak) | 0x80000000u;
  int count = 0;
  for (int y = top - 1; y <= bottom; ++y) {
    float blurred[4 * 6];
    UNROLL
    for (int i = 0; i < 4; ++i) {
      const int at = place_of(octave, i + 1, left, y);
      const float4 four = AT(fours, at >> 2);
      blurred[6 * i] = AT(levels, at - 1);
      blurred[6 * i + 1] = four.x;
      blurred[6 * i + 2] = four.y;
      blurred[6 * i + 3] = four.z;
      blurred[6 * i + 4] = four.w;
      blurred[6 * i + 5] = AT(levels, at + 4);
    }
    int differences[3 * 6];
    UNROLL
    for (int i = 0; i < 3 * 6; ++i) differences[i] = float_bits(blurred[i + 6] - blurred[i]);
    // Takes the extremes over adjacent layers.
    int highest[3 * 6];
    uint lowest[3 * 6];
    UNROLL
    for (int i = 0; i < 3 * 6; ++i) {
      const int below = differences[i < 6 ? i : i - 6];
      const int above = differences[i < 12 ? i + 6 : i];
      highest[i] = MAX3(below, differences[i], above);
      lowest[i] = MAX3(uint(below), uint(differences[i]), uint(above));
    }
    int found = 0;
    UNROLL
    for (int i = 0; i < 12; ++i) {
      const int at = i / 4 * 6 + i % 4;
      const int most = MAX3(highest[at], highest[at + 1], highest[at + 2]);
      const uint least = MAX3(lowest[at], lowest[at + 1], lowest[at + 2]);
      // As floats, so that NaN is no extremum.
      const bool is_peak = values[i] >= float_from_bits(max(high[i], most));
      const bool is_pit = values[i] <= float_from_bits(int(max(low[i], least)));
      found |= is_peak || is_pit ? 1 << i : 0;
      high[i] = MAX3(row_high[i], most, least_peak);
      low[i] = MAX3(row_low[i], least, least_pit);
      row_high[i] = most;
      row_low[i] = least;
      values[i] = float_from_bits(differences[at + 1]);
    }
    if (y > top) {
      found_in_row[(y - 1 - top) * 64 + LOCAL_INDEX] = found & inside;
      count += int(count_bits(uint(found & inside)));
    }
  }

  // The workgroup shares its candidates out, 64 at a time, and refines them while they are in the cache.
  const int first_own = count > 0 ? ATOMIC_ADD(total[0], count) : 0;
  BARRIER();
  for (int first = 0; first < total[0]; first += 64) {
    int slot = first_own - first;
    for (int row = 0; slot < first_own - first + count; ++row) {
      for (int found = found_in_row[row * 64 + LOCAL_INDEX]; found != 0; found &= found - 1) {
        const int i = int(count_bits(uint((found & -found) - 1)));
        if (slot >= 0 && slot < 64) places[slot] = place_of(octave, i / 4 + 1, left + i % 4, top + row);
        ++slot;
      }
    }
    BARRIER();
    if (first + LOCAL_INDEX < total[0] && beats_outer_layer(levels, octave, places[LOCAL_INDEX])) {
      const Extremum extremum = refine_extremum(levels, octave, places[LOCAL_INDEX], limits);
      if (extremum.response >= 0.0f &&
          (mask_pitch == 0 ||
           is_unmasked(mask, GROUP_Z * mask_stride, mask_pitch, octave, extremum, doubled))) {
        const int index = ATOMIC_ADD(TALLY(tally_refined), 1);
        if (index < runs.candidates) {
          CANDIDATE(refined, index) = extremum;
          const int arrival = ATOMIC_ADD(TALLY(tally_buckets + bucket_of(extremum.response)), 1);
          CANDIDATE(arrivals, index) = arrival;
        }
      }
    }
    BARRIER();
  }
}

// A prefix sum finds where each bucket starts.
KERNEL(place_buckets, GROUP(256, 1), SHARED(int, sums, SCAN_LENGTH), READS(uint4, tally),
       WRITES(uint4, bucket_starts), VALUE(SiftLayout, runs)) {
  uint4 starts[4];
  uint total = 0u;
  UNROLL
  for (int i = 0; i < 4; ++i) {
    const uint4 sizes = AT(tally, (GROUP_Z * runs.tally + tally_buckets) / 4 + LOCAL_X * 4 + i);
    starts[i] = uint4(total, total + sizes.x, total + sizes.x + sizes.y, total + sizes.x + sizes.y + sizes.z);
    total = starts[i].w + sizes.w;
  }
  GROUP_SCAN(sums, int(total));
  const uint before = uint(SCAN_BEFORE(sums));
  UNROLL
  for (int i = 0; i < 4; ++i) {
    AT(bucket_starts, GROUP_Z * bucket_count / 4 + LOCAL_X * 4 + i) =
        uint4(before + starts[i].x, before + starts[i].y, before + starts[i].z, before + starts[i].w);
  }
}

KERNEL(fill_buckets, GROUP(256, 1), READS(Extremum, refined), READS(int, arrivals), READS(int, tally),
       READS(int, bucket_starts), WRITES(Extremum, bucketed), VALUE(SiftLayout, runs)) {
  const int index = LINEAR_INDEX;
  if (index >= EXTREMA_KEPT) return;
  const Extremum extremum = CANDIDATE(refined, index);
  const int slot =
      AT(bucket_starts, GROUP_Z * bucket_count + bucket_of(extremum.response)) + CANDIDATE(arrivals, index);
  CANDIDATE(bucketed, slot) = extremum;
}

// Ranks each extremum within its bucket. Two samples can refine to the same point; all but one are rejected.
KERNEL(sort_buckets, GROUP(128, 1), READS(Extremum, bucketed), READS(int, bucket_starts), WRITES(int, tally),
       WRITES(Extremum, sorted), VALUE(SiftLayout, runs), WORK(runs.candidates / 2)) {
  const int index = LINEAR_INDEX;
  if (index >= EXTREMA_KEPT) return;
  Extremum extremum = CANDIDATE(bucketed, index);
  const int bucket = bucket_of(extremum.response);
  const int begin = AT(bucket_starts, GROUP_Z * bucket_count + bucket);
  const int end = begin + TALLY(tally_buckets + bucket);
  int rank = begin;
  int repeats = 0;
  for (int first = begin; first < end; first += 8) {
    UNROLL
    for (int i = 0; i < 8; ++i) {
      // Past the bucket's end, an extremum meets itself, which counts for nothing.
      const int other = first + i < end ? first + i : index;
      const float response = CANDIDATE(bucketed, other).response;
      const int place = CANDIDATE(bucketed, other).place;
      rank += comes_before(response, place, extremum) ? 1 : 0;
      repeats += place == extremum.place && response == extremum.response && other < index ? 1 : 0;
    }
  }
  if (repeats > 0) {
    extremum.response = -1.0f;
    ATOMIC_ADD(TALLY(tally_repeats), 1);
  }
  CANDIDATE(sorted, rank + repeats) = extremum;
}
