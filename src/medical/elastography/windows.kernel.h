#include "medical/elastography/windows.shared.h"

KERNEL(warp_echoes, GROUP(256, 1), READS(float, after), READS(Motion, guide), WRITES(float, warped),
       VALUE(RfShape, shape), VALUE(MotionGrid, grid), WORK(200)) {
  if (GLOBAL_X >= shape.samples) return;
  AT(warped, GLOBAL_Y * shape.samples + GLOBAL_X) =
      warped_echo(after, shape, guide, grid, GLOBAL_Y, GLOBAL_X);
}

#define ADD_SAMPLE(k)                                 \
  {                                                   \
    const float p = AT(before, row + x + (k));        \
    const float q = AT(after, row + x + shift + (k)); \
    a += p;                                           \
    b += q;                                           \
    aa += p * p;                                      \
    bb += q * q;                                      \
    ab += p * q;                                      \
  }

// Neighbouring invocations compute the correlations of neighbouring shifts of a window. Then one invocation
// for each window finds the best shift.
KERNEL(correlate_windows, GROUP(128, 1), SHARED(float, scores, 16 * 63), READS(float, before),
       READS(float, after), WRITES(Peak, peaks), VALUE(Windows, windows),
       WORK((2.0 * windows.search + 1) * windows.length_of_one)) {
  const int shifts = 2 * windows.search + 1;
  const int count = min(windows.positions - GROUP_X * windows_per_group, windows_per_group);
  const int row = GROUP_Y * windows.shape.samples;
  for (int item = LOCAL_X; item < count * shifts; item += 128) {
    const int start = (GROUP_X * windows_per_group + item / shifts) * windows.stride;
    const int shift = item % shifts - windows.search;
    const int first = max(start, -shift);
    const int end = min(start + windows.length_of_one, windows.shape.samples - shift);
    float a = 0.0f;
    float b = 0.0f;
    float aa = 0.0f;
    float bb = 0.0f;
    float ab = 0.0f;
    // This is unrolled by hand, since one pair of loads at a time is slow, and not every compiler unrolls a
    // loop of unknown length.
    int x = first;
    for (; x + 8 <= end; x += 8) {
      UNROLL
      for (int k = 0; k < 8; ++k) ADD_SAMPLE(k);
    }
    for (; x < end; ++x) ADD_SAMPLE(0);
    // Two statements, since one aborts the compiler of PoCL 6.
    const float score = zncc_from_sums(float(end - first), a, b, aa, bb, ab);
    scores[item] = 4 * (end - first) >= 3 * windows.length_of_one ? score : 0.0f;
  }
  BARRIER();
  if (LOCAL_X >= count) return;
  const int own = LOCAL_X * shifts;
  int best = windows.search;
  for (int i = 0; i < shifts; ++i) best = scores[own + i] > scores[own + best] ? i : best;
  Peak peak = cosine_fit_peak(scores[own + mirror(best - 1, shifts)], scores[own + best],
                              scores[own + mirror(best + 1, shifts)]);
  peak.shift += float(best - windows.search);
  AT(peaks, GROUP_Y * windows.positions + GROUP_X * windows_per_group + LOCAL_X) = peak;
}

KERNEL(correct_guide, GROUP(64, 1), READS(Peak, peaks), READS(Motion, guide), WRITES(Motion, corrected),
       VALUE(Windows, windows), VALUE(MotionGrid, grid), WORK(300)) {
  if (GLOBAL_X >= windows.positions) return;
  AT(corrected, GLOBAL_Y * windows.positions + GLOBAL_X) =
      corrected_motion(windows, peaks, guide, grid, GLOBAL_Y, GLOBAL_X);
}

KERNEL(smooth_guide, GROUP(256, 1), READS(Motion, nodes), WRITES(Motion, smoothed), VALUE(int, depths),
       VALUE(int, count)) {
  if (LINEAR_INDEX < count) AT(smoothed, LINEAR_INDEX) = smoothed_motion(nodes, depths, LINEAR_INDEX);
}
