#include "stitch/exposure.shared.h"

// One workgroup for each overlap, adding to sums that start at zero.
KERNEL(sum_overlaps, GROUP(32, 8), READS(uint, pixels), READS(Overlap, overlaps), WRITES(int, sums),
       VALUE(int, count)) {
  if (GROUP_INDEX >= count) return;
  const Overlap overlap = AT(overlaps, GROUP_INDEX);
  int own[OVERLAP_SUMS];
  UNROLL
  for (int i = 0; i < OVERLAP_SUMS; ++i) own[i] = 0;
  for (int y = LOCAL_Y; y < overlap.height; y += 8) {
    for (int x = LOCAL_X; x < overlap.width; x += 32) {
      const uint a = pixel_of_a(pixels, overlap, x, y);
      const uint b = pixel_of_b(pixels, overlap, x, y);
      if (!both_cover(a, b)) continue;
      UNROLL
      for (int i = 0; i < OVERLAP_SUMS; ++i) own[i] += overlap_term(a, b, i);
    }
  }
  UNROLL
  for (int i = 0; i < OVERLAP_SUMS; ++i) ATOMIC_ADD(AT(sums, GROUP_INDEX * OVERLAP_SUMS + i), own[i]);
}
