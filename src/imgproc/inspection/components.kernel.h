#include "imgproc/inspection/runs.shared.h"
#include "imgproc/pixels.shared.h"
#include "runtime/group_scan.device.h"

KERNEL(pack_mask, GROUP(128, 1), READS(u8, mask), WRITES(uint, words), WRITES(int, parents),
       VALUE(Pixels, size), VALUE(int, columns), VALUE(int, count), WORK(300)) {
  const int word = LINEAR_INDEX;
  if (word >= count) return;
  const int left = word % columns * 32;
  const int first = word / columns * size.pitch + left;
  const int last = min(size.width - left, 32) - 1;
  uint bits = 0u;
  UNROLL
  for (int i = 0; i < 32; ++i) bits |= min(uint(AT(mask, first + min(i, last))), 1u) << i;
  bits &= 0xFFFFFFFFu >> (31 - last);
  AT(words, word) = bits;
  plant_runs(parents, word, bits, 0u);
}

// Points each run at its root. A word's rank has a bit for each of its runs that is a root, and above those
// 16 the number of roots in the workgroup's earlier words.
KERNEL(rank_roots, GROUP(256, 1), SHARED(int, sums, 273), READS(uint, words), WRITES(int, parents),
       WRITES(uint, ranks), WRITES(int, totals), VALUE(int, count), WORK(1000)) {
  const int word = LINEAR_INDEX;
  const int runs = word < count ? int(count_bits(run_starts(AT(words, word)))) : 0;
  uint roots = 0u;
  for (int run = 0; run < runs; ++run) {
    const int node = first_node(word) + run;
    const int root = root_of(parents, node);
    ATOMIC_MAX(AT(parents, node), -root);
    if (root == node) roots |= 1u << run;
  }
  GROUP_SCAN(sums, int(count_bits(roots)));
  if (word >= count) return;
  AT(ranks, word) = roots | uint(SCAN_BEFORE(sums)) << 16;
  if (LOCAL_X == 0) AT(totals, GROUP_INDEX) = SCAN_TOTAL(sums);
}

// One workgroup replaces each total by the sum of those before it.
KERNEL(sum_root_totals, GROUP(256, 1), SHARED(int, sums, 273), WRITES(int, totals), VALUE(int, count),
       WORK(100 + count / 16.0)) {
  const int share = (count + 255) / 256;
  const int end = min(count, (LOCAL_X + 1) * share);
  int sum = 0;
  for (int i = LOCAL_X * share; i < end; ++i) sum += AT(totals, i);
  GROUP_SCAN(sums, sum);
  sum = SCAN_BEFORE(sums);
  for (int i = LOCAL_X * share; i < end; ++i) {
    const int total = AT(totals, i);
    AT(totals, i) = sum;
    sum += total;
  }
}

// An invocation takes four rows, so that their loads overlap.
KERNEL(write_labels, GROUP(64, 4), READS(uint, words), READS(int, parents), READS(uint, ranks),
       READS(int, totals), WRITES(int, target), VALUE(Pixels, size), VALUE(int, columns), WORK(200)) {
  if (GLOBAL_X >= size.width) return;
  const uint bit = 1u << (GLOBAL_X & 31);
  int roots[4];
  UNROLL
  for (int i = 0; i < 4; ++i) {
    const int word = min(4 * GLOBAL_Y + i, size.height - 1) * columns + GLOBAL_X / 32;
    const uint bits = AT(words, word);
    roots[i] = -AT(parents, (bits & bit) != 0u ? node_at(word, bits, bit) : 0);
  }
  UNROLL
  for (int i = 0; i < 4; ++i) {
    const int word = max(roots[i] / 16 - 1, 0);
    const uint rank = AT(ranks, word);
    const int label =
        AT(totals, word / 256) + int((rank >> 16) + count_bits(rank & ((2u << (roots[i] & 15)) - 1u)));
    if (4 * GLOBAL_Y + i < size.height)
      AT(target, (4 * GLOBAL_Y + i) * size.pitch + GLOBAL_X) = roots[i] == 0 ? 0 : label;
  }
}
