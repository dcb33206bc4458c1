#include "imgproc/inspection/canny.shared.h"

// The taps of Sobel's filters, by their distance from the middle.
FUNCTION int smoothing_tap(int reach, int away) {
  return away == reach ? 1 : away == reach - 1 ? 2 * reach : reach == 2 ? 6 : away == 1 ? 15 : 20;
}
FUNCTION int slope_tap(int reach, int away) {
  return away == reach ? 1 : away == reach - 1 ? 2 * reach - 2 : 5;
}

// A workgroup takes 96 x 16 pixels. Each invocation filters one column of them or of their halo in registers.
KERNEL(find_ridges, GROUP(128, 1), VARIANTS(REACH, 1, 2, 3), SHARED(uint, codes, 18 * 98),
       SHARED(uint, marks, 96), READS(u8, source), WRITES(uint, words), WRITES(int, parents),
       VALUE(Pixels, size), VALUE(int, channels), VALUE(int, columns), VALUE(EdgeLevels, levels),
       WORK(600.0 * REACH * channels)) {
  const int x = GROUP_X * 96 + LOCAL_X - 1;
  const int top = GROUP_Y * 16;
  uint best[18];
  UNROLL
  for (int row = 0; row < 18; ++row) best[row] = 0u;
  for (int c = 0; c < (LOCAL_X < 98 ? channels : 0); ++c) {
    int smoothed[18 + 2 * REACH];
    int slopes[18 + 2 * REACH];
    UNROLL
    for (int i = 0; i < 18 + 2 * REACH; ++i) {
      const int first = clamp(top + i - 1 - REACH, 0, size.height - 1) * size.pitch + c;
      smoothed[i] = smoothing_tap(REACH, 0) * int(AT(source, first + clamp(x, 0, size.width - 1) * channels));
      slopes[i] = 0;
      UNROLL
      for (int away = 1; away <= REACH; ++away) {
        const int before = int(AT(source, first + clamp(x - away, 0, size.width - 1) * channels));
        const int after = int(AT(source, first + clamp(x + away, 0, size.width - 1) * channels));
        smoothed[i] += smoothing_tap(REACH, away) * (before + after);
        slopes[i] += slope_tap(REACH, away) * (after - before);
      }
    }
    UNROLL
    for (int row = 0; row < 18; ++row) {
      int dx = smoothing_tap(REACH, 0) * slopes[row + REACH];
      int dy = 0;
      UNROLL
      for (int away = 1; away <= REACH; ++away) {
        dx += smoothing_tap(REACH, away) * (slopes[row + REACH - away] + slopes[row + REACH + away]);
        dy += slope_tap(REACH, away) * (smoothed[row + REACH + away] - smoothed[row + REACH - away]);
      }
      const uint code = REACH < 3 ? edge_code(dx, dy, levels.is_squared)
                                  : edge_code(int(rint(float(dx) * 0.0625f)), int(rint(float(dy) * 0.0625f)),
                                              levels.is_squared);
      best[row] = code >> 2 > best[row] >> 2 ? code : best[row];
    }
  }
  UNROLL
  for (int row = 0; row < 18; ++row) {
    const bool is_inside = x >= 0 && x < size.width && top + row >= 1 && top + row <= size.height;
    if (LOCAL_X < 98) codes[row * 98 + LOCAL_X] = is_inside ? best[row] : 0u;
  }
  // Each of the 48 words has its ridges here, and then those of them that are strong.
  if (LOCAL_X < 96) marks[LOCAL_X] = 0u;
  BARRIER();
  for (int word = LOCAL_X / 32; word < 48; word += 4) {
    const int at = (word / 3 + 1) * 98 + word % 3 * 32 + (LOCAL_X & 31) + 1;
    const uint code = codes[at];
    const int next = edge_step(code, 98);
    if (int(code >> 2) > levels.low && is_ridge(code, codes[at - next], codes[at + next])) {
      ATOMIC_ADD(marks[word], 1u << (LOCAL_X & 31));
      if (int(code >> 2) > levels.high) ATOMIC_ADD(marks[48 + word], 1u << (LOCAL_X & 31));
    }
  }
  BARRIER();
  const int column = GROUP_X * 3 + LOCAL_X % 3;
  if (LOCAL_X >= 48 || column >= columns || top + LOCAL_X / 3 >= size.height) return;
  AT(words, (top + LOCAL_X / 3) * columns + column) = marks[LOCAL_X];
  plant_runs(parents, (top + LOCAL_X / 3) * columns + column, marks[LOCAL_X], marks[48 + LOCAL_X]);
}

// Each invocation keeps those runs of one word that reach node 0. Then the workgroup writes them as bytes.
KERNEL(write_edges, GROUP(128, 1), SHARED(uint, kept, 128), READS(uint, words), WRITES(int, parents),
       WRITES(u8, target), VALUE(Pixels, size), VALUE(int, columns), WORK(1000)) {
  const int column = GROUP_X * 4 + (LOCAL_X & 3);
  const int top = GROUP_Y * 32;
  const int word = min(top + LOCAL_X / 4, size.height - 1) * columns + min(column, columns - 1);
  uint edges = 0u;
  int node = first_node(word);
  for (uint rest = AT(words, word); rest != 0u; ++node) {
    const uint run = rest & ~(rest + lowest_bit(rest));
    if (root_of(parents, node) == 0) edges |= run;
    rest &= ~run;
  }
  kept[LOCAL_X] = edges;
  BARRIER();
  for (int row = 0; row < (GLOBAL_X < size.width ? min(32, size.height - top) : 0); ++row)
    AT(target, (top + row) * size.pitch + GLOBAL_X) =
        u8((kept[row * 4 + LOCAL_X / 32] >> (LOCAL_X & 31) & 1u) * 255u);
}
