// Orientations and descriptors of the strongest extrema. Histograms are summed as integers, so that the order
// of the additions cannot change a result.
#include "features/sift/sift.shared.h"
#include "runtime/group_scan.device.h"

// Neighbouring pixels tend to hit the same bin, so neighbouring invocations add to different copies of it.
#define COPIES 8

// Every extremum that is not a duplicate gives a keypoint, so this many are enough to reach max_features.
#define EXTREMA_TO_DESCRIBE min(TALLY(tally_refined), max_features + TALLY(tally_repeats))

RECORD(Gradient) {
  float magnitude;
  float turns;  // the direction, in turns anticlockwise from 0 to 1
};

FUNCTION Gradient gradient_at(IN(float) levels, int at, int pitch) {
  const float dx = AT(levels, at + 1) - AT(levels, at - 1);
  const float dy = AT(levels, at - pitch) - AT(levels, at + pitch);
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
FUNCTION float fixed_point_scale(float samples) { return 2.0e9f / (361.0f * samples); }

FUNCTION int row_of(int index, float inverse_width) { return int((float(index) + 0.5f) * inverse_width); }

KERNEL(find_orientations, GROUP(64, 1), SHARED(int, copies, ORIENTATION_BINS* COPIES),
       SHARED(float, summed, ORIENTATION_BINS), SHARED(float, smoothed, ORIENTATION_BINS),
       SHARED(int, is_peak, ORIENTATION_BINS), READS(float, levels), READS(Extremum, sorted),
       WRITES(int, tally), WRITES(float, angles), WRITES(int, angle_counts), VALUE(SiftLayout, runs),
       VALUE(int, max_features), WORK(20000 * COUNT(sorted) / INVOCATIONS)) {
  const int count = EXTREMA_TO_DESCRIBE;
  for (int index = GROUP_X; index < count; index += GROUPS_X) {
    for (int i = LOCAL_X; i < ORIENTATION_BINS * COPIES; i += 64) copies[i] = 0;
    BARRIER();

    const Extremum extremum = CANDIDATE(sorted, index);
    const Octave octave = octave_holding(first_octave(runs, GROUP_Z), extremum.place);
    const float sigma = extremum_sigma(extremum);
    const Window window = window_round(octave, extremum, orientation_radius(sigma));
    const float falloff = orientation_falloff(sigma);
    const float scale = fixed_point_scale(-3.2f / falloff);
    const float inverse_width = 1.0f / float(window.width);
    for (int i = LOCAL_X; i < window.width * window.height; i += 64) {
      const int row = row_of(i, inverse_width);
      const int x = window.left + i - row * window.width;
      const int y = window.top + row;
      const Gradient gradient = gradient_at(levels, extremum.place + y * octave.pitch + x, octave.pitch);
      const int bin = int(gradient.turns * float(ORIENTATION_BINS) + 0.5f);
      ATOMIC_ADD(copies[(bin < ORIENTATION_BINS ? bin : 0) * COPIES + (LOCAL_X & (COPIES - 1))],
                 int(gradient.magnitude * fast_exp(float(x * x + y * y) * falloff) * scale));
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
    }
    BARRIER();

    const int bin = min(LOCAL_X, ORIENTATION_BINS - 1);
    float highest = 0.0f;
    UNROLL
    for (int i = 0; i < ORIENTATION_BINS; ++i) highest = max(highest, smoothed[i]);
    const float before = smoothed[bin_after(bin, -1)];
    const float after = smoothed[bin_after(bin, 1)];
    const bool peaks = LOCAL_X == bin && is_orientation(before, smoothed[bin], after, highest);
    if (LOCAL_X == bin) is_peak[bin] = peaks ? 1 : 0;
    BARRIER();

    // Each invocation counts the peaks before its own bin, so the last one gets the total.
    int earlier = 0;
    UNROLL
    for (int i = 0; i < ORIENTATION_BINS; ++i) earlier += i < LOCAL_X ? is_peak[i] : 0;
    if (peaks)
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

// Gives each keypoint its index by a prefix sum, and writes it with the index of its extremum. A workgroup
// takes a run of 256 extrema.
KERNEL(list_keypoints, GROUP(256, 1), SHARED(int, sums, SCAN_LENGTH), READS(Extremum, sorted),
       READS(float, angles), READS(int, angle_counts), WRITES(int, tally), WRITES(StoredKeypoint, keypoints),
       WRITES(int, owners), VALUE(SiftLayout, runs), VALUE(int, max_features), VALUE(int, doubled)) {
  const int extrema = EXTREMA_TO_DESCRIBE;
  const int index = LINEAR_INDEX;
  const int own = index < extrema ? CANDIDATE(angle_counts, index) : 0;
  int start = 0;
  for (int run = LOCAL_X; run < GROUP_INDEX && GROUP_INDEX * 256 < extrema; run += 256)
    start += TALLY(tally_runs + run);
  {
    GROUP_SCAN(sums, start);
    start = SCAN_TOTAL(sums);
  }
  GROUP_SCAN(sums, own);
  start += SCAN_BEFORE(sums);
  if (index >= extrema) return;
  if (index == extrema - 1) {
    const int wanted = min(start + own, max_features);
    TALLY(tally_stored) = min(wanted, runs.keypoints);
    TALLY(tally_capacity_needed) = max(TALLY(tally_capacity_needed), wanted);
  }
  const Extremum extremum = CANDIDATE(sorted, index);
  const Octave octave = octave_holding(first_octave(runs, GROUP_Z), extremum.place);
  for (int i = 0; i < min(own, runs.keypoints - start); ++i) {
    AT(keypoints, GROUP_Z * runs.keypoints + start + i) = make_keypoint(
        octave, extremum, AT(angles, (GROUP_Z * runs.candidates + index) * max_orientations + i), doubled);
    AT(owners, GROUP_Z * runs.keypoints + start + i) = index;
  }
}

FUNCTION float clipped_squares(float4 four, float limit) {
  const float4 low = float4(min(four.x, limit), min(four.y, limit), min(four.z, limit), min(four.w, limit));
  return low.x * low.x + low.y * low.y + low.z * low.z + low.w * low.w;
}

FUNCTION float away_from_zero(float slope) {
  return slope < 0.0f ? min(slope, -1.0e-9f) : max(slope, 1.0e-9f);
}

// The 4 x 4 cells are padded to 6 x 6, so that no addition needs a bounds check.
#define CELL_STEP (8 * COPIES)
#define ROW_STEP (6 * CELL_STEP)

// Converting a float to an integer is slow. The mantissa of 2 + value already holds value * 2^22, so the
// float's bits are summed instead. The exponents add up in the two highest bits, which are masked off.
#define AS_TERM(value) float_bits(2.0f + (value))
#define SUM_OF_TERMS(sum) ((sum) & 0x3FFFFFFF)

// Eight invocations walk along each of 16 rows at a time, and each of the eight has a copy of the sums.
KERNEL(describe_keypoints, GROUP(128, 1), VARIANTS(IS_ROOT, 0, 1), SHARED(int, copies, 6 * ROW_STEP),
       SHARED(float, summed, 128), READS(float, levels), READS(Extremum, sorted),
       READS(StoredKeypoint, keypoints), READS(int, owners), READS(int, tally), WRITES(uint, descriptors),
       VALUE(SiftLayout, runs), WORK(200000 * COUNT(keypoints) / INVOCATIONS)) {
  const int count = TALLY(tally_stored);
  for (int index = GROUP_X; index < count; index += GROUPS_X) {
    UNROLL
    for (int i = 0; i < 6 * ROW_STEP; i += 128) copies[i + LOCAL_X] = 0;
    BARRIER();

    const Extremum extremum = CANDIDATE(sorted, AT(owners, GROUP_Z * runs.keypoints + index));
    const Octave octave = octave_holding(first_octave(runs, GROUP_Z), extremum.place);
    const DescriptorFrame frame =
        descriptor_frame(extremum_sigma(extremum), AT(keypoints, GROUP_Z * runs.keypoints + index).angle);
    const Window window = window_round(octave, extremum, frame.radius);
    // A term stays below 2, and a sum below 2^30.
    const float scale =
        fixed_point_scale(max(2.0f * frame.cell_width * frame.cell_width, 256.0f)) / 4194304.0f;
    const int own_copy = LOCAL_X & (COPIES - 1);
    const float inverse_cosine = fast_divide(1.0f, away_from_zero(frame.cosine));
    const float inverse_sine = fast_divide(1.0f, away_from_zero(frame.sine));
    for (int y = window.top + LOCAL_X / 8; y < window.top + window.height; y += 16) {
      // Where this row enters and leaves the turned square.
      const float middle_across = float(y) * frame.sine * inverse_cosine;
      const float middle_down = -float(y) * frame.cosine * inverse_sine;
      const float enters =
          max(middle_across - 2.5f * fabs(inverse_cosine), middle_down - 2.5f * fabs(inverse_sine));
      const float leaves =
          min(middle_across + 2.5f * fabs(inverse_cosine), middle_down + 2.5f * fabs(inverse_sine));
      const int last = int(floor(clamp(leaves, -1000.0f, float(window.left + window.width - 1))));
      for (int x = int(ceil(clamp(enters, float(window.left), 1000.0f))) + own_copy; x <= last; x += 8) {
        const float across = float(x) * frame.cosine - float(y) * frame.sine;
        const float down = float(x) * frame.sine + float(y) * frame.cosine;
        if (max(fabs(across), fabs(down)) >= 2.499f) continue;
        const Gradient gradient = gradient_at(levels, extremum.place + y * octave.pitch + x, octave.pitch);
        const float weight =
            min(gradient.magnitude, 361.0f) * fast_exp((across * across + down * down) * -0.125f) * scale;
        // A sample adds to two direction bins. Even rows start with the even bin and odd rows with the odd
        // one, which avoids bank conflicts in shared memory.
        const float direction = (gradient.turns - frame.turns + 1.0f) * 8.0f;
        const int lower_bin = int(direction);
        const int is_swapped = (lower_bin ^ (LOCAL_X >> 3)) & 1;
        const float to_second = fabs(direction - float(lower_bin + is_swapped));
        const int column = int(across + 2.5f);
        const int row = int(down + 2.5f);
        const float to_right = across + 2.5f - float(column);
        const float to_below = down + 2.5f - float(row);
        const int corner = row * ROW_STEP + column * CELL_STEP + own_copy;
        const int first_bin = corner + ((lower_bin + is_swapped) & 7) * COPIES;
        const int second_bin = corner + ((lower_bin + 1 - is_swapped) & 7) * COPIES;
        UNROLL
        for (int k = 0; k < 4; ++k) {
          const float part = (k < 2 ? weight * (1.0f - to_below) : weight * to_below) *
                             (k % 2 == 0 ? 1.0f - to_right : to_right);
          const int cell = k / 2 * ROW_STEP + k % 2 * CELL_STEP;
          ATOMIC_ADD(copies[first_bin + cell], AS_TERM(part * (1.0f - to_second)));
          ATOMIC_ADD(copies[second_bin + cell], AS_TERM(part * to_second));
        }
      }
    }
    BARRIER();

    const int at = (LOCAL_X / 32 + 1) * ROW_STEP + CELL_STEP + LOCAL_X % 32 * COPIES;
    int sum = 0;
    UNROLL
    for (int i = 0; i < COPIES; ++i) sum += SUM_OF_TERMS(copies[at + ((i + LOCAL_X / 4) & (COPIES - 1))]);
    summed[LOCAL_X] = float(sum);
    BARRIER();

    if (LOCAL_X < 32) {
      float squares = 0.0f;
      for (int i = 0; i < 128; i += 4) squares += clipped_squares(SHARED_LOAD4(summed, i), 3.0e9f);
      const float limit = sqrt(squares) * descriptor_clip;
      squares = 0.0f;
      for (int i = 0; i < 128; i += 4) squares += clipped_squares(SHARED_LOAD4(summed, i), limit);
      float total = 0.0f;
      for (int i = 0; i < 128 && IS_ROOT != 0; ++i) total += min(summed[i], limit);
      uint word = 0u;
      UNROLL
      for (int i = 0; i < 4; ++i) {
        const float clipped = min(summed[LOCAL_X * 4 + i], limit);
        word |=
            (IS_ROOT != 0 ? root_descriptor_byte(clipped, total) : descriptor_byte(clipped, sqrt(squares)))
            << (8 * i);
      }
      AT(descriptors, (GROUP_Z * runs.keypoints + index) * 32 + LOCAL_X) = word;
    }
  }
}
