// The GPU's kernels for SIFT's Gaussian pyramid.
#include "features/sift/composite_filters.device.h"
#include "features/sift/scale_space.shared.h"

#define BRIEF_KERNELS

FUNCTION int abs_of(int value) { return max(value, -value); }

// Mirrors an index with no division. An octave is large enough that two reflections cover a blur's radius.
// An index that is further out feeds no result, and only has to stay inside.
FUNCTION int mirror_near(int index, int size) {
  return min(abs_of(min(abs_of(index), 2 * size - 2 - abs_of(index))), size - 1);
}

// Bilinear doubling with half-pixel centres mixes the nearest pixel with the one that is this far from it.
FUNCTION int to_second_nearest(int doubled) { return (doubled & 1) * 2 - 1; }

FUNCTION float doubled_at(IN(float) source, int x, int other_x, int row, int other_row) {
  return (AT(source, row + x) * 0.75f + AT(source, row + other_x) * 0.25f) * 0.75f +
         (AT(source, other_row + x) * 0.75f + AT(source, other_row + other_x) * 0.25f) * 0.25f;
}

#define RADIUS BLUR_RADIUS(STEP)
#define ROWS BLUR_ROWS(STEP)
#define HALO BLUR_HALO(STEP)
#define COLUMNS BLUR_COLUMNS(STEP)
#define DOUBLES (STEP == FROM_DOUBLED_GREY)

// Fills `column` from its element `begin`, for the pass that writes from the row `top`.
#define LOAD_COLUMN(begin, top)                                                                            \
  if ((top) > RADIUS && (top) + ROWS + RADIUS < octave.height) {                                           \
    UNROLL                                                                                                 \
    for (int i = (begin); i < ROWS + 2 * RADIUS; ++i) {                                                    \
      const int row = (i - RADIUS) >> (DOUBLES ? 1 : 0);                                                   \
      const int above = ((top) >> (DOUBLES ? 1 : 0)) * source_pitch;                                       \
      column[i] = DOUBLES ? doubled_at(source, above + source_x, above + other_x, row * source_pitch,      \
                                       (row + to_second_nearest(i - RADIUS)) * source_pitch)               \
                          : AT(source, above + source_x + row * source_pitch);                             \
    }                                                                                                      \
  } else {                                                                                                 \
    UNROLL                                                                                                 \
    for (int i = (begin); i < ROWS + 2 * RADIUS; ++i) {                                                    \
      const int y = mirror_near((top) + i - RADIUS, octave.height);                                        \
      const int other_y = clamp((y >> 1) + to_second_nearest(y), 0, octave.height / 2 - 1);                \
      column[i] =                                                                                          \
          DOUBLES ? doubled_at(source, source_x, other_x, (y >> 1) * source_pitch, other_y * source_pitch) \
                  : AT(source, y * source_pitch + source_x);                                               \
    }                                                                                                      \
  }

// A separable Gaussian blur. Each invocation blurs one column in registers; then the rows are blurred from
// shared memory, four pixels at a time. GROUP_Z selects the picture, and for THREE_LEVELS, which makes one
// pass, also the level. `source` is the grey pictures or the pyramid itself, of which a launch never reads
// what it writes.
KERNEL(blur_level, GROUP(256, 1), VARIANTS(STEP, 0, 1, 2, 3, 4, 5), SHARED(float, tile, ROWS * 256),
       READS(float, source), WRITES(float, levels), VALUE(Octave, first), VALUE(int, stride),
       VALUE(int, log_passes), VALUE(Taps, taps), WORK(1500 << log_passes)) {
  const bool is_base = STEP == FROM_GREY || DOUBLES;
  const int picture = STEP == THREE_LEVELS ? GROUP_Z / sift_layers : GROUP_Z;
  const int level = STEP == THREE_LEVELS ? GROUP_Z % sift_layers + 1 : is_base ? 0 : STEP;
  Octave octave = first;
  octave.offset += picture * stride;
  // Each step starts at the end where the one before stopped, which the cache still has.
  const int last_tile = ((octave.height - 1) / ROWS) >> log_passes;
  const int first_row = ((STEP % 2 == 1 ? last_tile - GROUP_Y : GROUP_Y) << log_passes) * ROWS;
  const int end_row = min(first_row + (ROWS << log_passes), octave.height);
  const int left = GROUP_X * COLUMNS;

  float weight[RADIUS + 1];
  const Composite composite = composite_to(clamp(level, 1, sift_layers));
  UNROLL
  for (int i = 0; i <= RADIUS; ++i) weight[i] = STEP == THREE_LEVELS ? composite.weight[i] : taps.weight[i];

  const int own_x = mirror_near(left - HALO + LOCAL_X, octave.width);
  const int source_pitch = DOUBLES ? octave.width / 2 : is_base ? octave.width : octave.pitch;
  const int origin = is_base ? picture * source_pitch * (DOUBLES ? octave.height / 2 : octave.height)
                             : place_of(octave, STEP == THREE_LEVELS ? 0 : level - 1, 0, 0);
  const int source_x = origin + (DOUBLES ? own_x >> 1 : own_x);
  const int other_x = origin + clamp((own_x >> 1) + to_second_nearest(own_x), 0, source_pitch - 1);
  const Octave next = next_octave(octave);
  const bool feeds_next = level == sift_layers && can_hold_extrema(next);

  float column[ROWS + 2 * RADIUS];
  LOAD_COLUMN(0, first_row)
  const int passes = STEP == THREE_LEVELS ? 1 : (end_row - first_row + ROWS - 1) / ROWS;
  for (int pass = 0; pass < passes; ++pass) {
    const int top = first_row + pass * ROWS;
    UNROLL
    for (int row = 0; row < ROWS; ++row) {
      float sum = column[row + RADIUS] * weight[0];
      UNROLL
      for (int i = 1; i <= RADIUS; ++i) {
        sum += (column[row + RADIUS - i] + column[row + RADIUS + i]) * weight[i];
      }
      tile[row * 256 + LOCAL_X] = sum;
    }
    // The next pass's rows arrive while this one's are blurred across.
    UNROLL
    for (int i = 0; i < 2 * RADIUS; ++i) column[i] = column[i + ROWS];
    if (pass + 1 < passes) {
      LOAD_COLUMN(2 * RADIUS, top + ROWS)
    }
    BARRIER();

    const int start = LOCAL_X % 64 * 4;
    const int x = left + start;
    const int rows = start < COLUMNS && x < octave.width ? octave.height - top : 0;
    UNROLL
    for (int above = 0; above < ROWS; above += 4) {
      const int row = above + LOCAL_X / 64;
      const int y = top + row;
      if (row >= rows) continue;
      float line[4 + 2 * HALO];
      UNROLL
      for (int i = 0; i < 4 + 2 * HALO; i += 4) {
        const float4 four = SHARED_LOAD4(tile, row * 256 + start + i);
        line[i] = four.x;
        line[i + 1] = four.y;
        line[i + 2] = four.z;
        line[i + 3] = four.w;
      }
      float sums[4];
      UNROLL
      for (int k = 0; k < 4; ++k) {
        sums[k] = line[HALO + k] * weight[0];
        UNROLL
        for (int i = 1; i <= RADIUS; ++i) sums[k] += (line[HALO + k - i] + line[HALO + k + i]) * weight[i];
      }
      STORE4(levels, place_of(octave, level, x, y), float4(sums[0], sums[1], sums[2], sums[3]));
      if (feeds_next && (y & 1) == 0 && y + 1 < octave.height) {
        const int half_at = place_of(next, 0, x >> 1, y >> 1);
        if (x + 1 < octave.width) AT(levels, half_at) = sums[0];
        if (x + 3 < octave.width) AT(levels, half_at + 1) = sums[2];
      }
    }
    BARRIER();
  }
}

// Five sigmas of each blur from level 3. With less, even and odd pixels would differ by what is cut off.
#define LAST_RADIUS(level) ((level) == 0 ? 12 : 2 * LAST_HALO - 1)

// Blurs the even samples in `line`, for the pixel that is `at` from the one at its start.
#define BLUR_EVEN_SAMPLES(sum, line, at, level)                                \
  float sum = (at) % 2 == 0 ? line[(at) / 2] * phases[level].weight[0] : 0.0f; \
  UNROLL                                                                       \
  for (int far = 2 - (at) % 2; far <= LAST_RADIUS(level); far += 2)            \
  sum += (line[((at) - far) / 2] + line[((at) + far) / 2]) * phases[level].weight[far]

// Makes levels 4 and 5 of all octaves. Level 3 is so smooth that its even rows and columns hold all of it:
// what aliases through these blurs is under 1e-7. So both are polyphase filters on those, with half the taps.
KERNEL(blur_last_levels, GROUP(128, 1), SHARED(float, tile, 2 * LAST_ROWS * 128), READS(float, source),
       WRITES(float, levels), VALUE(Octave, first), VALUE(int, stride), VALUE(int, tile_count),
       VALUE(int, log_passes), WORK(3000 << log_passes)) {
  Composite phases[2];
  phases[0] = composite_to(4);
  phases[1] = composite_to(5);

  Octave octave = first;
  octave.offset += GROUP_Z * stride;
  int index = min(GROUP_INDEX, tile_count - 1);
  while (index >= last_tiles(octave, log_passes)) {
    index -= last_tiles(octave, log_passes);
    octave = next_octave(octave);
  }
  const int tile_row = index / last_tiles_across(octave);
  const int left = (index - tile_row * last_tiles_across(octave)) * LAST_COLUMNS;
  const int first_row = (tile_row << log_passes) * LAST_ROWS;
  const int end_row =
      GROUP_INDEX < tile_count ? min(first_row + (LAST_ROWS << log_passes), octave.height) : 0;
  const int source_x =
      place_of(octave, sift_layers, mirror_near(left + 2 * (LOCAL_X - LAST_HALO), octave.width), 0);

  // It starts LAST_HALO - 1 even rows above the pass.
  float column[LAST_ROWS / 2 + 2 * LAST_HALO - 1];
  UNROLL
  for (int i = 0; i < LAST_ROWS / 2 + 2 * LAST_HALO - 1; ++i)
    column[i] =
        AT(source, source_x + mirror_near(first_row + 2 * (i + 1 - LAST_HALO), octave.height) * octave.pitch);
  for (int top = first_row; top < end_row; top += LAST_ROWS) {
    UNROLL
    for (int i = 0; i < 2 * LAST_ROWS; ++i) {
      BLUR_EVEN_SAMPLES(sum, column, i / 2 + 2 * LAST_HALO - 2, i % 2);
      tile[i * 128 + LOCAL_X] = sum;
    }
    UNROLL
    for (int i = 0; i < 2 * LAST_HALO - 1; ++i) column[i] = column[i + LAST_ROWS / 2];
    if (top + LAST_ROWS < end_row) {
      UNROLL
      for (int i = 0; i < LAST_ROWS / 2; ++i) {
        column[2 * LAST_HALO - 1 + i] =
            AT(source,
               source_x + mirror_near(top + LAST_ROWS + 2 * (i + LAST_HALO), octave.height) * octave.pitch);
      }
    }
    BARRIER();

    const int x = left + LOCAL_X % 64 * 4;
    const int rows = x < min(left + LAST_COLUMNS, octave.width) ? min(octave.height - top, LAST_ROWS) : 0;
    for (int row = LOCAL_X / 64; row < rows; row += 2) {
      UNROLL
      for (int level = 0; level < 2; ++level) {
        float line[2 * LAST_HALO + 2];
        UNROLL
        for (int i = 0; i < 2 * LAST_HALO + 2; ++i)
          line[i] = tile[(2 * row + level) * 128 + LOCAL_X % 64 * 2 + i];
        float sums[4];
        UNROLL
        for (int k = 0; k < 4; ++k) {
          BLUR_EVEN_SAMPLES(sum, line, 2 * LAST_HALO + k, level);
          sums[k] = sum;
        }
        STORE4(levels, place_of(octave, sift_layers + 1 + level, x, top + row),
               float4(sums[0], sums[1], sums[2], sums[3]));
      }
    }
    BARRIER();
  }
}
