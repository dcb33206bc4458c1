// Orientations and descriptors of the strongest extrema. Histograms are summed as integers, so that the order
// of the additions cannot change a result.
#include "features/sift/sift.shared.h"
#include "runtime/group_scan.device.h"

#define BRIEF_KERNELS

// Neighbouring pixels tend to hit the same bin, so neighbouring invocations add to different copies of it.
#define COPIES 8

// Every extremum that is not a duplicate gives a keypoint, so this many are enough to reach max_features.
#define EXTREMA_TO_DESCRIBE min(EXTREMA_KEPT, max_features + TALLY(tally_repeats))

RECORD(Gradient) {
  float magnitude;
  float turns;  // the direction, in turns anticlockwise from 0 to 1
};

// The central differences of a quad: four pixels of a row, from a multiple of four.
RECORD(Slopes) {
  float across[4];
  float up[4];
};

// `fours` is the same buffer as `levels`, read as vectors. A pixel that is not used may lie at a row's end,
// next to padding that was never written, so its outer neighbour is not read.
FUNCTION Slopes slopes_at(IN(float) levels, IN(float4) fours, int at, int pitch, bool uses_first,
                          bool uses_last) {
  const float4 own = AT(fours, at >> 2);
  const float4 up = AT(fours, (at - pitch) >> 2) - AT(fours, (at + pitch) >> 2);
  Slopes slopes;
  slopes.across[0] = own.y - AT(levels, uses_first ? at - 1 : at);
  slopes.across[1] = own.z - own.x;
  slopes.across[2] = own.w - own.y;
  slopes.across[3] = AT(levels, uses_last ? at + 4 : at) - own.z;
  slopes.up[0] = up.x;
  slopes.up[1] = up.y;
  slopes.up[2] = up.z;
  slopes.up[3] = up.w;
  return slopes;
}

// The first column of the quad that holds the column `x`. Both count from `place`.
FUNCTION int quad_start(int place, int x) { return x - ((place + x) & 3); }

FUNCTION Gradient gradient_of(float dx, float dy) {
  const float ratio = fast_divide(min(fabs(dx), fabs(dy)), max(max(fabs(dx), fabs(dy)), 1e-20f));
  const float square = ratio * ratio;
  float turns = ratio * (ATAN_1 + square * (ATAN_3 + square * (ATAN_5 + square * ATAN_7)));
  turns = fabs(dy) > fabs(dx) ? 0.25f - turns : turns;
  turns = dx < 0.0f ? 0.5f - turns : turns;
  Gradient gradient;
  gradient.turns = clamp(dy < 0.0f ? 1.0f - turns : turns, 0.0f, 1.0f);
  gradient.magnitude = fast_sqrt(dx * dx + dy * dy);
  return gradient;
}

// The largest scale at which `samples` of the steepest gradient still fit an int.
FUNCTION float fixed_point_scale(float samples) { return fast_divide(2.0e9f / 361.0f, samples); }

FUNCTION int row_of(int index, float inverse_width) { return int((float(index) + 0.5f) * inverse_width); }

KERNEL(find_orientations, GROUP(64, 1), SHARED(int, copies, ORIENTATION_BINS* COPIES),
       SHARED(float, summed, ORIENTATION_BINS), SHARED(float, smoothed, ORIENTATION_BINS),
       SHARED(int, highest, 1), SHARED(int, peaks, 1), READS(float, levels), READS(float4, fours),
       READS(Extremum, sorted), WRITES(int, tally), WRITES(float, angles), WRITES(int, angle_counts),
       VALUE(SiftLayout, runs), VALUE(int, max_features), WORK(20000 * COUNT(sorted) / INVOCATIONS)) {
  const int count = EXTREMA_TO_DESCRIBE;
  for (int index = GROUP_X; index < count; index += GROUPS_X) {
    UNROLL
    for (int i = 0; i < ORIENTATION_BINS * COPIES; i += 64) {
      if (i + LOCAL_X < ORIENTATION_BINS * COPIES) copies[i + LOCAL_X] = 0;
    }
    BARRIER();
    if (LOCAL_X == 0) highest[0] = peaks[0] = 0;

    const Extremum extremum = CANDIDATE(sorted, index);
    const Octave octave = octave_holding(first_octave(runs, GROUP_Z), extremum.place);
    const float sigma = extremum_sigma(extremum);
    const Window window = window_round(octave, extremum, orientation_radius(sigma));
    const float falloff = orientation_falloff(sigma);
    const float scale = fixed_point_scale(fast_divide(-3.2f, falloff));
    const int left = quad_start(extremum.place, window.left);
    const int right = window.left + window.width;
    const int quads = (right - left + 3) >> 2;
    const float inverse_quads = fast_divide(1.0f, float(quads));
    for (int i = LOCAL_X; i < quads * window.height; i += 64) {
      const int row = row_of(i, inverse_quads);
      const int x = left + 4 * (i - row * quads);
      const int y = window.top + row;
      const Slopes slopes = slopes_at(levels, fours, extremum.place + y * octave.pitch + x, octave.pitch,
                                      x >= window.left, x + 3 < right);
      UNROLL
      for (int k = 0; k < 4; ++k) {
        if (x + k < window.left || x + k >= right) continue;
        const Gradient gradient = gradient_of(slopes.across[k], slopes.up[k]);
        const int bin = int(gradient.turns * float(ORIENTATION_BINS) + 0.5f);
        const float across = float(x) + float(k);
        ATOMIC_ADD(copies[(bin < ORIENTATION_BINS ? bin : 0) * COPIES + (LOCAL_X & (COPIES - 1))],
                   int(gradient.magnitude * fast_exp((across * across + float(y * y)) * falloff) * scale));
      }
    }
    BARRIER();

    if (LOCAL_X < ORIENTATION_BINS) {
      int sum = 0;
      UNROLL
      for (int i = 0; i < COPIES; ++i) sum += copies[LOCAL_X * COPIES + ((i + LOCAL_X / 4) & (COPIES - 1))];
      summed[LOCAL_X] = float(sum);
    }
    BARRIER();
    if (LOCAL_X < ORIENTATION_BINS) {
      smoothed[LOCAL_X] =
          smooth_bins(summed[bin_after(LOCAL_X, -2)], summed[bin_after(LOCAL_X, -1)], summed[LOCAL_X],
                      summed[bin_after(LOCAL_X, 1)], summed[bin_after(LOCAL_X, 2)]);
      ATOMIC_MAX(highest[0], float_bits(smoothed[LOCAL_X]));
    }
    BARRIER();

    const int bin = min(LOCAL_X, ORIENTATION_BINS - 1);
    const float before = smoothed[bin_after(bin, -1)];
    const float after = smoothed[bin_after(bin, 1)];
    const bool is_peak =
        LOCAL_X == bin && is_orientation(before, smoothed[bin], after, float_from_bits(highest[0]));
    // Two peaks are never neighbours, so two bins share a bit.
    if (is_peak) ATOMIC_ADD(peaks[0], 1 << (bin / 2));
    BARRIER();

    // Each invocation counts the peaks before its own bin, so the last one gets the total.
    const int earlier = int(count_bits(uint(peaks[0]) & ((1u << (LOCAL_X / 2)) - 1u)));
    if (is_peak)
      AT(angles, (GROUP_Z * runs.candidates + index) * max_orientations + earlier) =
          orientation_angle(bin, before, smoothed[bin], after);
    if (LOCAL_X == 63) {
      if (earlier == 0) AT(angles, (GROUP_Z * runs.candidates + index) * max_orientations) = 0.0f;
      const int found = extremum.response < 0.0f ? 0 : max(earlier, 1);
      CANDIDATE(angle_counts, index) = found;
      ATOMIC_ADD(TALLY(tally_runs + index / 256), found);
    }
  }
}

// Gives each keypoint its index by a prefix sum, and writes it with its descriptor's area. A workgroup
// takes a run of 256 extrema.
KERNEL(list_keypoints, GROUP(256, 1), SHARED(int, sums, SCAN_LENGTH), SHARED(int, earlier, 1),
       READS(Extremum, sorted), READS(float, angles), READS(int, angle_counts), WRITES(int, tally),
       WRITES(StoredKeypoint, keypoints), WRITES(DescriptorArea, areas), VALUE(SiftLayout, runs),
       VALUE(int, max_features), VALUE(int, doubled)) {
  const int extrema = EXTREMA_TO_DESCRIBE;
  const int index = LINEAR_INDEX;
  const int own = index < extrema ? CANDIDATE(angle_counts, index) : 0;
  int in_runs = 0;
  for (int run = LOCAL_X; run < GROUP_INDEX && GROUP_INDEX * 256 < extrema; run += 256)
    in_runs += TALLY(tally_runs + run);
  if (LOCAL_X == 0) earlier[0] = 0;
  BARRIER();
  if (in_runs > 0) ATOMIC_ADD(earlier[0], in_runs);
  GROUP_SCAN(sums, own);
  const int start = earlier[0] + SCAN_BEFORE(sums);
  if (index >= extrema) return;
  if (index == extrema - 1) {
    const int wanted = min(start + own, max_features);
    TALLY(tally_stored) = min(wanted, runs.keypoints);
    TALLY(tally_capacity_needed) = max(TALLY(tally_refined), wanted);
  }
  const Extremum extremum = CANDIDATE(sorted, index);
  const Octave octave = octave_holding(first_octave(runs, GROUP_Z), extremum.place);
  for (int i = 0; i < min(own, runs.keypoints - start); ++i) {
    const float angle = AT(angles, (GROUP_Z * runs.candidates + index) * max_orientations + i);
    AT(keypoints, GROUP_Z * runs.keypoints + start + i) = make_keypoint(octave, extremum, angle, doubled);
    AT(areas, GROUP_Z * runs.keypoints + start + i) = descriptor_area(octave, extremum, angle);
  }
}

FUNCTION float away_from_zero(float slope) {
  return slope < 0.0f ? min(slope, -1.0e-9f) : max(slope, 1.0e-9f);
}

// The columns of a row that lie in the descriptor's turned square and in its window.
RECORD(Span) {
  int first;
  int last;
};

FUNCTION Span span_of_row(DescriptorArea area, int y) {
  const float reach = 2.499f;
  const float inverse_cosine = fast_divide(1.0f, away_from_zero(area.frame.cosine));
  const float inverse_sine = fast_divide(1.0f, away_from_zero(area.frame.sine));
  const float middle_across = float(y) * area.frame.sine * inverse_cosine;
  const float middle_down = -float(y) * area.frame.cosine * inverse_sine;
  const float enters =
      max(middle_across - reach * fabs(inverse_cosine), middle_down - reach * fabs(inverse_sine));
  const float leaves =
      min(middle_across + reach * fabs(inverse_cosine), middle_down + reach * fabs(inverse_sine));
  Span span;
  span.first = int(ceil(clamp(enters, float(area.window.left), 1000.0f)));
  span.last = int(floor(clamp(leaves, -1000.0f, float(area.window.left + area.window.width - 1))));
  return span;
}

// A cell is at most 10.8 pixels wide. So the square has at most 77 rows and 3,000 pixels, and quads add at
// most 6 pixels to a row.
#define MOST_QUADS 880

// A listed quad has a byte each for its column and its row, which this makes positive. Then it has a bit for
// each pixel in the square.
CONSTANT int quad_bias = 64;

// The sums lie in four planes, each for two direction bins. A plane's 4 x 4 cells have a border, so that no
// addition needs a bounds check. The border after a row is also the one before the next.
#define CELL_STEP (2 * COPIES)
#define ROW_CELLS 5
#define ROW_STEP (ROW_CELLS * CELL_STEP)
#define PLANE_STEP (32 * CELL_STEP)
#define BYTES(sums) float(4 * (sums))
// The planes wrap round, as directions do.
#define INDEX_AT(bytes) ((float_bits(bytes) >> 2) & (4 * PLANE_STEP - 1))

// Converting a float to an integer is slow. The mantissa of 2 + value already holds value * 2^22, so the
// float's bits are summed instead. The exponents add up in the two highest bits, which are masked off.
#define AS_TERM(value) float_bits(2.0f + (value))
#define SUM_OF_TERMS(sum) ((sum) & 0x3FFFFFFF)

FUNCTION float sum_of_four(float4 four) { return (four.x + four.y) + (four.z + four.w); }

// A workgroup lists the quads of a keypoint's turned square, so that all its invocations have work.
// Each sample adds to two neighbouring cells of a row and to two neighbouring bins, and of each two, one is
// even and one is odd. Four sets of eight invocations start with the four combinations, so no two meet in a
// bank of shared memory.
KERNEL(describe_keypoints, GROUP(128, 1), VARIANTS(IS_ROOT, 0, 1),
       SHARED(int, copies, 4 * PLANE_STEP + ROW_STEP), SHARED(int, quads, MOST_QUADS),
       SHARED(int, row_quads, 128), SHARED(float, summed, 128), SHARED(float, parts, 64),
       READS(float, levels), READS(float4, fours), READS(DescriptorArea, areas), READS(int, tally),
       WRITES(uint, descriptors), VALUE(SiftLayout, runs), WORK(200000 * COUNT(areas) / INVOCATIONS)) {
  const int count = TALLY(tally_stored);
  const float bin_parity = float((LOCAL_X >> 3) & 1);
  const float cell_parity = float((LOCAL_X >> 4) & 1);
  // Offsets are worked out in floats, which is quicker. Above 2^23, a float's low bits are the integer.
  const float own_copy = 8388608.0f + BYTES(LOCAL_X & 31);
  const float to_next_bin = bin_parity == 0.0f ? BYTES(COPIES) : BYTES(PLANE_STEP - COPIES);
  for (int index = GROUP_X; index < count; index += GROUPS_X) {
    const DescriptorArea area = AT(areas, GROUP_Z * runs.keypoints + index);
    const DescriptorFrame frame = area.frame;
    UNROLL
    for (int i = 0; i < 16; ++i) copies[i / 4 * PLANE_STEP + 4 * LOCAL_X + i % 4] = 0;
    int own_quads = 0;
    int own_quad = 0;
    int before_span = 0;
    int last_in_span = 0;
    if (LOCAL_X < area.window.height) {
      const int y = area.window.top + LOCAL_X;
      const Span span = span_of_row(area, y);
      const int x = quad_start(area.place, span.first);
      own_quads = span.first <= span.last ? (span.last - x + 4) >> 2 : 0;
      own_quad = (x + quad_bias) + (y + quad_bias) * 256;
      before_span = span.first - x;
      last_in_span = (span.last - x) & 3;
    }
    row_quads[LOCAL_X] = own_quads;
    BARRIER();
    if (LOCAL_X < area.window.height) {
      int start = 0;
      for (int i = 0; i < LOCAL_X; ++i) start += row_quads[i];
      for (int i = 0; i < own_quads; ++i) quads[start + i] = own_quad + 4 * i + (15 << 16);
      if (own_quads > 0) {
        quads[start] &= ~(((1 << before_span) - 1) << 16);
        quads[start + own_quads - 1] &= (2 << (16 + last_in_span)) - 1;
      }
      // No row is as far down as this element, so it can hold the total.
      if (LOCAL_X == area.window.height - 1) row_quads[127] = start + own_quads;
    }
    BARRIER();

    // A term stays below 2, and a sum below 2^30.
    const float scale =
        fixed_point_scale(max(2.0f * frame.cell_width * frame.cell_width, 256.0f)) / 4194304.0f;
    const int quad_count = row_quads[127];
    for (int i = LOCAL_X; i < quad_count; i += 128) {
      const int quad = quads[i];
      const int x = (quad & 255) - quad_bias;
      const int y = ((quad >> 8) & 255) - quad_bias;
      const Slopes slopes = slopes_at(levels, fours, area.place + y * area.pitch + x, area.pitch,
                                      (quad & (1 << 16)) != 0, (quad & (8 << 16)) != 0);
      const float first_across = float(x) * frame.cosine - float(y) * frame.sine;
      const float first_down = float(x) * frame.sine + float(y) * frame.cosine;
      UNROLL
      for (int k = 0; k < 4; ++k) {
        if ((quad & (1 << (16 + k))) == 0) continue;
        const float across = k == 0 ? first_across : first_across + float(k) * frame.cosine;
        const float down = k == 0 ? first_down : first_down + float(k) * frame.sine;
        const Gradient gradient = gradient_of(slopes.across[k], slopes.up[k]);
        const float weight =
            min(gradient.magnitude, 361.0f) * fast_exp((across * across + down * down) * -0.125f) * scale;

        // These count pairs of bins and of cells, from the invocation's own parity. The first of each two is
        // the nearest with that parity, and the sample lies from -1 to 1 past it.
        const float row = floor(down + 2.5f);
        const float bins = gradient.turns * 4.0f + (8.5f - 4.0f * frame.turns - 0.5f * bin_parity);
        const float cells = row * (0.5f * float(ROW_CELLS)) + (across * 0.5f + (1.75f - 0.5f * cell_parity));
        const float past_bin = 2.0f * (bins - floor(bins)) - 1.0f;
        const float past_cell = 2.0f * (cells - floor(cells)) - 1.0f;
        const float to_below = down + 2.5f - row;
        const float to_second_bin = past_bin < 0.0f ? to_next_bin - BYTES(PLANE_STEP) : to_next_bin;
        const float first =
            floor(bins) * BYTES(PLANE_STEP) + (floor(cells) * BYTES(2 * CELL_STEP) + own_copy);
        UNROLL
        for (int j = 0; j < 2; ++j) {
          const float cell =
              j == 0 ? first : first + (past_cell < 0.0f ? -BYTES(CELL_STEP) : BYTES(CELL_STEP));
          const int first_bin = INDEX_AT(cell);
          const int second_bin = INDEX_AT(cell + to_second_bin);
          const float in_cell = j == 0 ? 1.0f - fabs(past_cell) : fabs(past_cell);
          UNROLL
          for (int below = 0; below < 2; ++below) {
            const float part = weight * (below == 0 ? 1.0f - to_below : to_below) * in_cell;
            ATOMIC_ADD(copies[first_bin + below * ROW_STEP], AS_TERM(part * (1.0f - fabs(past_bin))));
            ATOMIC_ADD(copies[second_bin + below * ROW_STEP], AS_TERM(part * fabs(past_bin)));
          }
        }
      }
    }
    BARRIER();

    const int own_cell = LOCAL_X % 32 / 2;
    const int sums_at = LOCAL_X / 32 * PLANE_STEP +
                        ((own_cell / 4 + 1) * ROW_CELLS + own_cell % 4 + 1) * CELL_STEP +
                        LOCAL_X % 2 * COPIES;
    int sum = 0;
    UNROLL
    for (int i = 0; i < COPIES; ++i) sum += SUM_OF_TERMS(copies[sums_at + i]);
    summed[own_cell * 8 + LOCAL_X / 32 * 2 + LOCAL_X % 2] = float(sum);
    BARRIER();

    // Each of 32 invocations takes four values, and they share their parts of the two lengths.
    float4 four = SHARED_LOAD4(summed, LOCAL_X % 32 * 4);
    if (LOCAL_X < 32) parts[LOCAL_X] = sum_of_four(four * four);
    BARRIER();
    if (LOCAL_X < 32) {
      float squares = 0.0f;
      UNROLL
      for (int i = 0; i < 32; i += 4) squares += sum_of_four(SHARED_LOAD4(parts, i));
      const float limit = sqrt(squares) * descriptor_clip;
      four = float4(min(four.x, limit), min(four.y, limit), min(four.z, limit), min(four.w, limit));
      parts[32 + LOCAL_X] = sum_of_four(IS_ROOT != 0 ? four : four * four);
    }
    BARRIER();
    if (LOCAL_X < 32) {
      float total = 0.0f;
      UNROLL
      for (int i = 32; i < 64; i += 4) total += sum_of_four(SHARED_LOAD4(parts, i));
#define BYTE_OF(value) \
  (IS_ROOT != 0 ? root_descriptor_byte(value, total) : descriptor_byte(value, sqrt(total)))
      AT(descriptors, (GROUP_Z * runs.keypoints + index) * 32 + LOCAL_X) =
          BYTE_OF(four.x) | BYTE_OF(four.y) << 8 | BYTE_OF(four.z) << 16 | BYTE_OF(four.w) << 24;
#undef BYTE_OF
    }
  }
}
