#include "imgproc/filter/sauvola.shared.h"
#include "runtime/group_scan.device.h"

FUNCTION uint byte_of(uint word, int index) { return (word >> (8 * index)) & 255u; }
FUNCTION uint4 plus(uint4 a, uint4 b) { return uint4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w); }
FUNCTION uint4 minus(uint4 a, uint4 b) { return uint4(a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w); }

// Reads the invocation's four columns of six rows, each into a word. No branch lies between the loads, so
// that they overlap. Mirrored columns are neighbours too, so two words hold all four.
#define LOAD_SIX(words, rows)                                                                         \
  if (rows[0] < 0 || rows[5] >= size.height) {                                                        \
    UNROLL                                                                                            \
    for (int i = 0; i < 6; ++i) rows[i] = mirror(rows[i], size.height);                               \
  }                                                                                                   \
  UNROLL                                                                                              \
  for (int i = 0; i < 6; ++i) {                                                                       \
    const int at = rows[i] * (IS_WORD ? size.pitch >> 2 : size.pitch);                                \
    words[i] = uint(AT(source, at + (IS_WORD ? low_word : columns[0])));                              \
    UNROLL                                                                                            \
    for (int k = 1; k < 4 && !IS_WORD; ++k) words[i] |= uint(AT(source, at + columns[k])) << (8 * k); \
  }                                                                                                   \
  if (IS_WORD && !is_inside) {                                                                        \
    UNROLL                                                                                            \
    for (int i = 0; i < 6; ++i) {                                                                     \
      const uint low = words[i];                                                                      \
      const uint high = uint(AT(source, rows[i] * (size.pitch >> 2) + high_word));                    \
      words[i] = 0u;                                                                                  \
      UNROLL                                                                                          \
      for (int k = 0; k < 4; ++k)                                                                     \
        words[i] |= byte_of(columns[k] >> 2 == low_word ? low : high, columns[k] & 3) << (8 * k);     \
    }                                                                                                 \
  }
#define IS_WORD (int(UNIT(narrow_columns(0))) > 255)

// Thresholds in one pass, for a narrow window. Each invocation slides the window down four of 512 columns,
// which include a halo, and shares their prefix sums. The window's sums along a row follow from those. A
// uint4 holds the sums of levels and of squares for two rows. UNIT is i32 if both pictures' rows are whole
// words, and ODD_PART is the radius modulo 4.
KERNEL(threshold_narrow, GROUP(128, 1), VARIANTS(UNIT, u8, i32), VARIANTS(ODD_PART, 0, 1, 2, 3),
       SHARED(uint4, prefixes, 4 * 128), READS(UNIT, source), WRITES(UNIT, target), VALUE(Pixels, size),
       VALUE(int, target_pitch), VALUE(SauvolaRule, rule), WORK(10000)) {
  const int area = (2 * rule.radius + 1) * (2 * rule.radius + 1);
  const int halo = narrow_halo(rule.radius);
  const int x = GROUP_X * narrow_columns(rule.radius) - halo + 4 * LOCAL_X;
  const int top = GROUP_Y * narrow_rows;
  const bool is_inside = x >= 0 && x < size.width;
  const bool writes = x < size.width && 4 * LOCAL_X >= halo && 4 * LOCAL_X < 512 - halo;
  int columns[4];
  uint levels[4];
  uint squares[4];
  UNROLL
  for (int k = 0; k < 4; ++k) {
    columns[k] = mirror(x + k, size.width);
    levels[k] = squares[k] = 0u;
  }
  const int low_word = min(min(columns[0], columns[1]), min(columns[2], columns[3])) >> 2;
  const int high_word = max(max(columns[0], columns[1]), max(columns[2], columns[3])) >> 2;
  int rows[6];
  uint words[6];
  for (int first = top - rule.radius - 1; first < top + rule.radius; first += 6) {
    UNROLL
    for (int i = 0; i < 6; ++i) rows[i] = first + i;
    LOAD_SIX(words, rows)
    UNROLL
    for (int i = 0; i < 24; ++i) {
      const uint comes = byte_of(first + i / 4 < top + rule.radius ? words[i / 4] : 0u, i % 4);
      levels[i % 4] += comes;
      squares[i % 4] += comes * comes;
    }
  }
  for (int y = top; y < min(top + narrow_rows, size.height); y += 2) {
    // The two rows that leave the window, the two to threshold, and the two that enter it.
    UNROLL
    for (int i = 0; i < 6; ++i) rows[i] = y + i % 2 + (i < 2 ? -rule.radius - 1 : i < 4 ? 0 : rule.radius);
    LOAD_SIX(words, rows)
    BARRIER();
    uint4 prefix = uint4(0u, 0u, 0u, 0u);
    UNROLL
    for (int k = 0; k < 4; ++k) {
      uint sums[4];
      UNROLL
      for (int i = 0; i < 2; ++i) {
        const uint rise = byte_of(words[4 + i], k) - byte_of(words[i], k);
        levels[k] += rise;
        squares[k] += rise * (byte_of(words[4 + i], k) + byte_of(words[i], k));
        sums[2 * i] = levels[k];
        sums[2 * i + 1] = squares[k];
      }
      prefix = plus(prefix, uint4(sums[0], sums[1], sums[2], sums[3]));
      prefixes[k * 128 + LOCAL_X] = prefix;
    }
    BARRIER();
    if (writes) {
      // The sums of the whole fours, from the one before the window to the one in which it ends.
      uint4 between = uint4(0u, 0u, 0u, 0u);
      for (int i = -halo / 4; i < halo / 4 - 2; i += 2) {
        between = plus(plus(between, prefixes[3 * 128 + LOCAL_X + i]), prefixes[3 * 128 + LOCAL_X + i + 1]);
      }
      between = plus(between, prefixes[3 * 128 + LOCAL_X + halo / 4 - 2]);
      uint papers[2];
      papers[0] = papers[1] = 0u;
      UNROLL
      for (int k = 0; k < 4; ++k) {
        const int before = k + 3 - ODD_PART;
        const int last = k + ODD_PART;
        const uint4 outside = prefixes[(before & 3) * 128 + LOCAL_X - halo / 4 + before / 4];
        const uint4 end = prefixes[(last & 3) * 128 + LOCAL_X + halo / 4 - 1 + last / 4];
        const uint4 window = minus(plus(between, end), outside);
        if ((before & 3) == 3) between = minus(between, outside);
        if ((last & 3) == 3) between = plus(between, end);
        UNROLL
        for (int i = 0; i < 2; ++i) {
          const int value = int(byte_of(words[2 + i], k));
          const bool inks =
              is_ink(rule, float(value), float(int(i == 0 ? window.x : window.z) - value * area),
                     float(int(i == 0 ? window.y : window.w)));
          papers[i] |= inks ? 0u : 255u << (8 * k);
        }
      }
      UNROLL
      for (int i = 0; i < 2; ++i) {
        const int at = (y + i) * target_pitch + x;
        UNROLL
        for (int k = 0; k < (IS_WORD ? 1 : 4); ++k) {
          if (y + i < size.height && x + k < size.width)
            AT(target, IS_WORD ? at >> 2 : at + k) = UNIT(papers[i] >> (8 * k));
        }
      }
    }
  }
}

// The first of two passes for a wide window: a workgroup computes the window's sums along one row. At each
// pixel one level enters the window and another leaves, so the sums are a prefix sum of those differences,
// which starts where the window is still empty.
KERNEL(sum_along_rows, GROUP(256, 1), SHARED(int, sums, SCAN_LENGTH), READS(u8, source),
       WRITES(uint4, row_sums), VALUE(Pixels, size), VALUE(int, sums_pitch), VALUE(int, radius),
       WORK(0.2 * (size.width + 2 * radius))) {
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

// The second pass: an invocation slides the window down a strip of one column, and thresholds. The sum of
// squares can exceed 32 bits, so the high and low halves of its terms are summed separately.
KERNEL(threshold_columns, GROUP(128, 1), READS(u8, source), READS(RowSums, row_sums), WRITES(u8, target),
       VALUE(Pixels, size), VALUE(int, sums_pitch), VALUE(int, target_pitch), VALUE(int, strip),
       VALUE(SauvolaRule, rule), WORK(60.0 * strip + 20.0 * rule.radius)) {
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
