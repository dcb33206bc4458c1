// Orientations and descriptors of the strongest extrema. Histograms are summed as integers, so that the order
// of the additions cannot change a result.
#include "features/sift.shared.h"
#include "runtime/group_scan.device.h"

// Neighbouring pixels tend to hit the same bin, so neighbouring invocations add to different copies of it.
#define COPIES 8

// Every extremum that is no repeat gives a keypoint, so these are enough to fill the cap.
#define EXTREMA_TO_DESCRIBE min(AT(tally, tally_refined), max_features + AT(tally, tally_repeats))

RECORD(Gradient) {
  float magnitude;
  float turns;  // anticlockwise, from 0 to 1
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
       READS(float, levels), READS(Extremum, sorted), READS(int, tally), WRITES(float, angles),
       WRITES(int, angle_counts), VALUE(Octave, first), VALUE(int, max_features)) {
  const int count = EXTREMA_TO_DESCRIBE;
  for (int index = GROUP_X; index < count; index += GROUPS_X) {
    for (int i = LOCAL_X; i < ORIENTATION_BINS * COPIES; i += 64) copies[i] = 0;
    BARRIER();

    const Extremum extremum = AT(sorted, index);
    const Octave octave = octave_holding(first, extremum.place);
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

    if (LOCAL_X == 0) {
      float highest = 0.0f;
      for (int bin = 0; bin < ORIENTATION_BINS; ++bin) highest = max(highest, smoothed[bin]);
      AT(angles, index * max_orientations) = 0.0f;  // for a histogram with no peak
      int found = 0;
      for (int bin = 0; bin < ORIENTATION_BINS; ++bin) {
        const float before = smoothed[bin_after(bin, -1)];
        const float after = smoothed[bin_after(bin, 1)];
        if (!is_orientation(before, smoothed[bin], after, highest)) continue;
        AT(angles, index * max_orientations + found) = orientation_angle(bin, before, smoothed[bin], after);
        ++found;
      }
      AT(angle_counts, index) = extremum.response < 0.0f ? 0 : max(found, 1);
    }
  }
}

// Numbers the keypoints: each extremum's start, and the totals.
KERNEL(number_keypoints, GROUP(256, 1), SHARED(int, sums, SCAN_LENGTH), READS(int, angle_counts),
       WRITES(int, starts), WRITES(int, tally), VALUE(int, max_features), VALUE(int, capacity)) {
  const int count = EXTREMA_TO_DESCRIBE;
  const int share = (count + 255) / 256;
  const int begin = LOCAL_X * share;
  const int end = min(count, begin + share);
  int total = 0;
  for (int i = begin; i < end; ++i) total += AT(angle_counts, i);
  GROUP_SCAN(sums, total);
  int start = SCAN_BEFORE(sums);
  for (int i = begin; i < end; ++i) {
    AT(starts, i) = start;
    start += AT(angle_counts, i);
  }
  if (LOCAL_X == 0) {
    const int wanted = min(SCAN_TOTAL(sums), max_features);
    AT(tally, tally_stored) = min(wanted, capacity);
    AT(tally, tally_room_needed) = max(AT(tally, tally_room_needed), wanted);
  }
}

// Writes each keypoint, and which extremum it belongs to.
KERNEL(list_keypoints, GROUP(64, 1), READS(Extremum, sorted), READS(float, angles), READS(int, angle_counts),
       READS(int, starts), READS(int, tally), WRITES(StoredKeypoint, keypoints), WRITES(int, owners),
       VALUE(Octave, first), VALUE(int, max_features), VALUE(int, doubled)) {
  const int index = LINEAR_INDEX;
  if (index >= EXTREMA_TO_DESCRIBE) return;
  const Extremum extremum = AT(sorted, index);
  const Octave octave = octave_holding(first, extremum.place);
  const int start = AT(starts, index);
  const int count = min(AT(angle_counts, index), AT(tally, tally_stored) - start);
  for (int i = 0; i < count; ++i) {
    AT(keypoints, start + i) =
        make_keypoint(octave, extremum, AT(angles, index * max_orientations + i), doubled);
    AT(owners, start + i) = index;
  }
}

FUNCTION float clipped_squares(float4 four, float limit) {
  const float4 low = float4(min(four.x, limit), min(four.y, limit), min(four.z, limit), min(four.w, limit));
  return low.x * low.x + low.y * low.y + low.z * low.z + low.w * low.w;
}

KERNEL(describe_keypoints, GROUP(128, 1), SHARED(int, copies, 128 * COPIES), SHARED(float, summed, 128),
       READS(float, levels), READS(Extremum, sorted), READS(StoredKeypoint, keypoints), READS(int, owners),
       READS(int, tally), WRITES(uint, descriptors), VALUE(Octave, first)) {
  const int count = AT(tally, tally_stored);
  for (int index = GROUP_X; index < count; index += GROUPS_X) {
    UNROLL
    for (int i = 0; i < COPIES; ++i) copies[i * 128 + LOCAL_X] = 0;
    BARRIER();

    const Extremum extremum = AT(sorted, AT(owners, index));
    const Octave octave = octave_holding(first, extremum.place);
    const DescriptorFrame frame = descriptor_frame(extremum_sigma(extremum), AT(keypoints, index).angle);
    const Window window = window_round(octave, extremum, frame.radius);
    const float scale = fixed_point_scale(frame.cell_width * frame.cell_width);
    const float inverse_width = 1.0f / float(window.width);
    const int own_copy = LOCAL_X & (COPIES - 1);
    for (int i = LOCAL_X; i < window.width * window.height; i += 128) {
      const int row = row_of(i, inverse_width);
      const int x = window.left + i - row * window.width;
      const int y = window.top + row;
      const float across = float(x) * frame.cosine - float(y) * frame.sine;
      const float down = float(x) * frame.sine + float(y) * frame.cosine;
      if (max(fabs(across), fabs(down)) >= 2.5f) continue;

      const Gradient gradient = gradient_at(levels, extremum.place + y * octave.pitch + x, octave.pitch);
      const float weight = gradient.magnitude * fast_exp((across * across + down * down) * -0.125f) * scale;
      const float direction = (gradient.turns - frame.turns + 1.0f) * 8.0f;
      const int bin = int(direction);
      const int cell_x = int(across + 2.5f) - 1;
      const int cell_y = int(down + 2.5f) - 1;
      const float to_next_bin = direction - float(bin);
      const float to_right = across + 1.5f - float(cell_x);
      const float to_below = down + 1.5f - float(cell_y);
      const int this_bin = (bin & 7) * COPIES + own_copy;
      const int next_bin = ((bin + 1) & 7) * COPIES + own_copy;
      UNROLL
      for (int k = 0; k < 4; ++k) {
        const int near_x = cell_x + (k & 1);
        const int near_y = cell_y + (k >> 1);
        const float part =
            weight * ((k & 1) != 0 ? to_right : 1.0f - to_right) * (k >= 2 ? to_below : 1.0f - to_below);
        if (((near_x | near_y) & ~3) != 0) continue;
        const int cell = (near_y * 4 + near_x) * 8 * COPIES;
        ATOMIC_ADD(copies[cell + this_bin], int(part - part * to_next_bin));
        ATOMIC_ADD(copies[cell + next_bin], int(part * to_next_bin));
      }
    }
    BARRIER();

    int sum = 0;
    UNROLL
    for (int i = 0; i < COPIES; ++i) sum += copies[LOCAL_X * COPIES + ((i + LOCAL_X / 4) & (COPIES - 1))];
    summed[LOCAL_X] = float(sum);
    BARRIER();

    if (LOCAL_X < 32) {
      float squares = 0.0f;
      for (int i = 0; i < 128; i += 4) squares += clipped_squares(SHARED_LOAD4(summed, i), 3.0e9f);
      const float limit = sqrt(squares) * descriptor_clip;
      squares = 0.0f;
      for (int i = 0; i < 128; i += 4) squares += clipped_squares(SHARED_LOAD4(summed, i), limit);
      uint word = 0u;
      UNROLL
      for (int i = 0; i < 4; ++i) {
        word |= descriptor_byte(min(summed[LOCAL_X * 4 + i], limit), sqrt(squares)) << (8 * i);
      }
      AT(descriptors, index * 32 + LOCAL_X) = word;
    }
  }
}
