#include "imgproc/sauvola.shared.h"
#include "runtime/group_scan.device.h"

// A workgroup slides the window along a row. From one pixel to the next, a level comes in and another goes
// out, so the sums are a scan of those differences, which starts where the window is still empty.
KERNEL(sum_along_rows, GROUP(256, 1), SHARED(int, sums, SCAN_LENGTH), READS(u8, source),
       WRITES(uint4, row_sums), VALUE(Pixels, size), VALUE(int, sums_pitch), VALUE(int, radius)) {
  const int row = min(GROUP_INDEX, size.height - 1) * size.pitch;
  int level_carry = 0;
  int square_carry = 0;
  for (int start = -((2 * radius + 7) & ~7); start < size.width; start += 256 * 8) {
    const int first = start + 8 * LOCAL_X;
    const bool is_inside = first > radius && first + 8 + radius <= size.width;
    int levels[8];
    int squares[8];
    UNROLL
    for (int i = 0; i < 8; ++i) {
      const int x = first + i;
      int comes = 0;
      int goes = 0;
      if (is_inside) {
        comes = int(AT(source, row + x + radius));
        goes = int(AT(source, row + x - radius - 1));
      } else if (x < size.width) {
        if (x >= -2 * radius) comes = int(AT(source, row + mirror(x + radius, size.width)));
        if (x > 0) goes = int(AT(source, row + mirror(x - radius - 1, size.width)));
      }
      levels[i] = (i > 0 ? levels[max(i - 1, 0)] : 0) + comes - goes;
      squares[i] = (i > 0 ? squares[max(i - 1, 0)] : 0) + comes * comes - goes * goes;
    }
    int level_before = level_carry;
    int square_before = square_carry;
    {
      GROUP_SCAN(sums, levels[7]);
      level_before += SCAN_BEFORE(sums);
      level_carry += SCAN_TOTAL(sums);
    }
    {
      GROUP_SCAN(sums, squares[7]);
      square_before += SCAN_BEFORE(sums);
      square_carry += SCAN_TOTAL(sums);
    }
    if (first >= 0 && first < size.width && GROUP_INDEX < size.height) {
      UNROLL
      for (int i = 0; i < 8; i += 2) {
        AT(row_sums, (GROUP_INDEX * sums_pitch + first + i) / 2) =
            uint4(uint(level_before + levels[i]), uint(square_before + squares[i]),
                  uint(level_before + levels[i + 1]), uint(square_before + squares[i + 1]));
      }
    }
  }
}

// An invocation slides the window down a strip of a column. The squares pass 32 bits, so their halves are
// summed apart.
KERNEL(threshold_columns, GROUP(128, 1), READS(u8, source), READS(RowSums, row_sums), WRITES(u8, target),
       VALUE(Pixels, size), VALUE(int, sums_pitch), VALUE(int, target_pitch), VALUE(int, strip),
       VALUE(SauvolaRule, rule)) {
  const int x = GLOBAL_X;
  const int top = GLOBAL_Y * strip;
  if (x >= size.width || top >= size.height) return;
  const uint area = uint((2 * rule.radius + 1) * (2 * rule.radius + 1));
  uint levels = 0u;
  uint low = 0u;
  uint high = 0u;
  for (int first = top - rule.radius; first < top + rule.radius; first += 8) {
    UNROLL
    for (int i = 0; i < 8; ++i) {
      const RowSums comes = AT(row_sums, mirror(first + i, size.height) * sums_pitch + x);
      const uint counts = first + i < top + rule.radius ? 1u : 0u;
      levels += counts * comes.levels;
      low += counts * (comes.squares & 65535u);
      high += counts * (comes.squares >> 16);
    }
  }
  for (int first = top; first < min(top + strip, size.height); first += 8) {
    RowSums comes[8];
    RowSums goes[8];
    uint own[8];
    UNROLL
    for (int i = 0; i < 8; ++i) {
      comes[i] = AT(row_sums, mirror(first + i + rule.radius, size.height) * sums_pitch + x);
      goes[i] = AT(row_sums, mirror(first + i - rule.radius, size.height) * sums_pitch + x);
      own[i] = uint(AT(source, min(first + i, size.height - 1) * size.pitch + x));
    }
    UNROLL
    for (int i = 0; i < 8; ++i) {
      levels += comes[i].levels;
      low += comes[i].squares & 65535u;
      high += comes[i].squares >> 16;
      const uint flat_sum = own[i] * area;
      const float excess = levels >= flat_sum ? float(levels - flat_sum) : -float(flat_sum - levels);
      if (first + i < size.height) {
        AT(target, (first + i) * target_pitch + x) =
            u8(is_ink(rule, float(own[i]), excess, float(high) * 65536.0f + float(low)) ? 0 : 255);
      }
      levels -= goes[i].levels;
      low -= goes[i].squares & 65535u;
      high -= goes[i].squares >> 16;
    }
  }
}
