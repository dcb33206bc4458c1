#include "runtime/group_scan.device.h"

// Each workgroup replaces a row of `values` by its exclusive prefix sums, and writes its total. The last row
// ends at `count`.
KERNEL(prefix_sums, GROUP(256, 1), SHARED(int, sums, SCAN_LENGTH), WRITES(int, values), WRITES(int, totals),
       VALUE(int, row_length), VALUE(int, count), WORK(row_length / 16.0)) {
  const int run = (row_length + 255) / 256;
  const int begin = GROUP_X * row_length + LOCAL_X * run;
  const int end = min(min(begin + run, (GROUP_X + 1) * row_length), count);
  int sum = 0;
  for (int i = begin; i < end; ++i) sum += AT(values, i);
  GROUP_SCAN(sums, sum);
  int before = SCAN_BEFORE(sums);
  for (int i = begin; i < end; ++i) {
    const int value = AT(values, i);
    AT(values, i) = before;
    before += value;
  }
  if (LOCAL_X == 0) AT(totals, GROUP_X) = SCAN_TOTAL(sums);
}
