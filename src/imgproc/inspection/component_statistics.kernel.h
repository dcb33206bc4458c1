#include "imgproc/inspection/component_statistics.shared.h"

#define ADD_WIDE(label, axis, value) \
  if (ATOMIC_ADD(AT(sums, label).low[axis], value) > ~(value)) ATOMIC_ADD(AT(sums, label).high[axis], 1u)

// Adds part of a component to its label's record.
#define ADD_PART(label, part_area, left, top, right, bottom, sum_x, sum_y) \
  ATOMIC_ADD(AT(sums, label).area, part_area);                             \
  ATOMIC_MAX(AT(sums, label).reach[0], left);                              \
  ATOMIC_MAX(AT(sums, label).reach[1], top);                               \
  ATOMIC_MAX(AT(sums, label).reach[2], right);                             \
  ATOMIC_MAX(AT(sums, label).reach[3], bottom);                            \
  ADD_WIDE(label, 0, sum_x);                                               \
  ADD_WIDE(label, 1, sum_y)

// Each invocation measures the runs of a column. The workgroup gathers them in 64 slots, each of which
// serves the largest label that asks for it, so that a large component's record is not fought over.
KERNEL(measure_labels, GROUP(64, 1), SHARED(int, owners, 65), SHARED(uint, slots, 7 * 64), READS(int, labels),
       WRITES(LabelSums, sums), VALUE(Pixels, size), VALUE(int, capacity), WORK(1500)) {
  owners[LOCAL_X] = 0;
  if (LOCAL_X == 0) owners[64] = 0;
  UNROLL
  for (int i = 0; i < 7; ++i) slots[i * 64 + LOCAL_X] = 0u;
  BARRIER();
  const int top = GROUP_Y * measured_rows;
  const int rows = GLOBAL_X < size.width ? min(measured_rows, size.height - top) : 0;
  const int first = top * size.pitch + min(GLOBAL_X, size.width - 1);
  uint starts = 0u;
  int previous = 0;
  int largest = 0;
  UNROLL
  for (int i = 0; i < measured_rows; ++i) {
    const int label = max(AT(labels, first + min(i, max(rows - 1, 0)) * size.pitch), 0);
    starts |= i < rows && label != previous ? 1u << i : 0u;
    largest = max(largest, label);
    previous = label;
  }
  if (largest > 0) ATOMIC_MAX(owners[64], largest);
  for (uint rest = starts; rest != 0u; rest &= rest - 1u) {
    const int label = AT(labels, first + int(count_bits(~rest & (rest - 1u))) * size.pitch);
    if (label > 0) ATOMIC_MAX(owners[label & 63], label);
  }
  BARRIER();
  for (uint rest = starts; rest != 0u; rest &= rest - 1u) {
    const uint later = rest & (rest - 1u);
    const int begin = top + int(count_bits(~rest & (rest - 1u)));
    const int end = top + min(int(count_bits(~later & (later - 1u))), rows);
    const int label = AT(labels, first + (begin - top) * size.pitch);
    const uint area = uint(end - begin);
    const uint sum_x = area * uint(GLOBAL_X);
    const uint sum_y = area * uint(begin + end - 1) / 2u;
    if (label > 0 && owners[label & 63] == label) {
      ATOMIC_ADD(slots[label & 63], area);
      ATOMIC_MAX(slots[64 + (label & 63)], uint(size.width - GLOBAL_X));
      ATOMIC_MAX(slots[128 + (label & 63)], uint(size.height - begin));
      ATOMIC_MAX(slots[192 + (label & 63)], uint(GLOBAL_X + 1));
      ATOMIC_MAX(slots[256 + (label & 63)], uint(end));
      ATOMIC_ADD(slots[320 + (label & 63)], sum_x);
      ATOMIC_ADD(slots[384 + (label & 63)], sum_y);
    } else if (label > 0 && label < capacity) {
      ADD_PART(label, area, uint(size.width - GLOBAL_X), uint(size.height - begin), uint(GLOBAL_X + 1),
               uint(end), sum_x, sum_y);
    }
  }
  BARRIER();
  const int owner = owners[LOCAL_X];
  if (LOCAL_X == 0 && owners[64] > 0) ATOMIC_MAX(AT(sums, 0).area, uint(owners[64]));
  if (owner == 0 || owner >= capacity) return;
  ADD_PART(owner, slots[LOCAL_X], slots[64 + LOCAL_X], slots[128 + LOCAL_X], slots[192 + LOCAL_X],
           slots[256 + LOCAL_X], slots[320 + LOCAL_X], slots[384 + LOCAL_X]);
}
