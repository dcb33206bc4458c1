// Small kernels that exercise each part of the kernel language.
#include "runtime/group_scan.device.h"

KERNEL(add_to_pixels, GROUP(16, 4), VARIANTS(PIXEL, u8, u16, f32), READS(PIXEL, source),
       WRITES(PIXEL, target), VALUE(int, width), VALUE(int, height), VALUE(int, source_pitch),
       VALUE(int, target_pitch), VALUE(float, amount)) {
  const int x = GLOBAL_X;
  const int y = GLOBAL_Y;
  if (x >= width || y >= height) return;
  AT(target, y * target_pitch + x) = PIXEL(float(AT(source, y * source_pitch + x)) + amount);
}

// Writes the running sums of each word's dot product with itself, and adds them all to `total`.
KERNEL(scan_squares, GROUP(256, 1), SHARED(int, sums, SCAN_LENGTH), READS(uint, words), WRITES(int, before),
       WRITES(int, total)) {
  const uint word = AT(words, GLOBAL_X);
  const int square = int(add_dot_bytes(0u, word, word));
  GROUP_SCAN(sums, square);
  AT(before, GLOBAL_X) = SCAN_BEFORE(sums);
  ATOMIC_ADD(AT(total, 0), square);
}

KERNEL(reverse_fours, GROUP(64, 1), SHARED(float, staged, 256), READS(float, source), WRITES(float, target)) {
  for (int i = LOCAL_X; i < 256; i += 64) staged[i] = AT(source, i);
  BARRIER();
  const float4 four = SHARED_LOAD4(staged, 252 - 4 * LOCAL_X);
  STORE4(target, 4 * LOCAL_X, four * 2.0f + float4(0.0f, 0.0f, 0.0f, 1.0f));
}

KERNEL(sample_both, GROUP(64, 1), READS(float4, positions), WRITES(float4, from_plane),
       WRITES(float4, from_volume), SAMPLES_2D(plane), SAMPLES_3D(volume)) {
  const float4 at = AT(positions, GLOBAL_X);
  AT(from_plane, GLOBAL_X) = SAMPLE_2D(plane, at.x, at.y);
  AT(from_volume, GLOBAL_X) = SAMPLE_3D(volume, at.x, at.y, at.z);
}

KERNEL(round_to_halves, GROUP(256, 1), READS(float, source), WRITES(uint, target), VALUE(int, count)) {
  if (LINEAR_INDEX < count) AT(target, LINEAR_INDEX) = to_half(AT(source, LINEAR_INDEX));
}

// Each workgroup adds its index plus one to its own element, which shows whether it ran exactly once.
KERNEL(number_groups, GROUP(8, 8), WRITES(int, target), VALUE(int, per_layer), WORK()) {
  const int place = GROUP_Z * per_layer + GROUP_INDEX;
  if (LOCAL_INDEX == 0) ATOMIC_ADD(AT(target, place), place + 1);
}

// Every invocation loads from the same addresses, and none of them is loaded if `count` is 0.
KERNEL(sum_picked, GROUP(64, 1), READS(int, picks), READS(int, values), WRITES(int, sums),
       VALUE(int, count)) {
  int sum = 0;
  for (int i = 0; i < count; ++i) sum += AT(values, AT(picks, i));
  AT(sums, GLOBAL_X) = sum;
}
