// In a batch, these kernels' buffers overlap, but no picture's source overlaps any target.
#include "features/sift/scale_space.shared.h"
#include "imgproc/border.shared.h"

// Bilinear doubling with half-pixel centres. Each invocation turns two source pixels into 4 x 2.
KERNEL(double_size, GROUP(32, 8), READS(float, source), WRITES(float, target), VALUE(int, width),
       VALUE(int, height), VALUE(int, target_pitch), VALUE(int, target_stride)) {
  const int x = GLOBAL_X * 2;
  const int y = GLOBAL_Y;
  if (x >= width || y >= height) return;
  float4 rows[3];
  UNROLL
  for (int i = 0; i < 3; ++i) {
    const int row = (GROUP_Z * height + clamp(y + i - 1, 0, height - 1)) * width;
    const float before = AT(source, row + max(x - 1, 0));
    const float first = AT(source, row + x);
    const float second = AT(source, row + min(x + 1, width - 1));
    const float after = AT(source, row + min(x + 2, width - 1));
    rows[i] = float4(first, first, second, second) * 0.75f + float4(before, second, first, after) * 0.25f;
  }
  const int at = GROUP_Z * target_stride + 2 * y * target_pitch + 2 * x;
  STORE4(target, at, rows[1] * 0.75f + rows[0] * 0.25f);
  STORE4(target, at + target_pitch, rows[1] * 0.75f + rows[2] * 0.25f);
}

// A separable Gaussian blur. Each invocation blurs one column in registers; then the rows are blurred from
// shared memory, four pixels at a time. GROUP_Z selects the picture, and with WHOLE_RADIUS also one of the
// levels after the first, whose filter is in `whole_taps`.
KERNEL(blur_level, GROUP(128, 1), VARIANTS(RADIUS, 5, 6, 8, 10, 13, 24), SHARED(float, tile, 16 * 128),
       READS(float, source), READS(float, whole_taps), WRITES(float, target), WRITES(float, halved),
       VALUE(int, width), VALUE(int, height), VALUE(int, source_pitch), VALUE(int, target_pitch),
       VALUE(int, halved_pitch), VALUE(int, source_stride), VALUE(int, target_stride), VALUE(Taps, taps),
       WORK(100.0 * RADIUS)) {
  const int picture = RADIUS == WHOLE_RADIUS ? GROUP_Z / (sift_levels - 1) : GROUP_Z;
  const int level = RADIUS == WHOLE_RADIUS ? GROUP_Z % (sift_levels - 1) : 0;
  float weight[RADIUS + 1];
  UNROLL
  for (int i = 0; i <= RADIUS; ++i) {
    weight[i] = RADIUS == WHOLE_RADIUS ? AT(whole_taps, level * (RADIUS + 1) + i) : taps.weight[min(i, 13)];
  }
  const bool feeds_next = halved_pitch > 0 && (RADIUS != WHOLE_RADIUS || level + 1 == sift_layers);
  const int left = GROUP_X * BLUR_COLUMNS(RADIUS);
  const int top = GROUP_Y * BLUR_ROWS(RADIUS);
  const int source_x = picture * source_stride + mirror(left - BLUR_HALO(RADIUS) + LOCAL_X, width);
  float column[BLUR_ROWS(RADIUS) + 2 * RADIUS];
  if (top >= RADIUS && top + BLUR_ROWS(RADIUS) + RADIUS <= height) {
    const int first = (top - RADIUS) * source_pitch + source_x;
    UNROLL
    for (int i = 0; i < BLUR_ROWS(RADIUS) + 2 * RADIUS; ++i) column[i] = AT(source, first + i * source_pitch);
  } else {
    // Walks down and bounces off the edges, which mirrors with no division.
    int y = mirror(top - RADIUS, height);
    int direction = mirror(top - RADIUS + 1, height) - y;
    UNROLL
    for (int i = 0; i < BLUR_ROWS(RADIUS) + 2 * RADIUS; ++i) {
      column[i] = AT(source, y * source_pitch + source_x);
      y += direction;
      direction = y == 0 ? 1 : y == height - 1 ? -1 : direction;
    }
  }
  UNROLL
  for (int row = 0; row < BLUR_ROWS(RADIUS); ++row) {
    float sum = column[row + RADIUS] * weight[0];
    UNROLL
    for (int i = 1; i <= RADIUS; ++i) {
      sum += (column[row + RADIUS - i] + column[row + RADIUS + i]) * weight[i];
    }
    tile[row * 128 + LOCAL_X] = sum;
  }
  BARRIER();

  for (int item = LOCAL_X; item < BLUR_ROWS(RADIUS) * BLUR_COLUMNS(RADIUS) / 4; item += 128) {
    const int row = item / (BLUR_COLUMNS(RADIUS) / 4);
    const int start = item * 4 - row * BLUR_COLUMNS(RADIUS);
    const int x = left + start;
    const int y = top + row;
    if (x >= width || y >= height) continue;
    float line[4 + 2 * BLUR_HALO(RADIUS)];
    UNROLL
    for (int i = 0; i < 4 + 2 * BLUR_HALO(RADIUS); i += 4) {
      const float4 four = SHARED_LOAD4(tile, row * 128 + start + i);
      line[i] = four.x;
      line[i + 1] = four.y;
      line[i + 2] = four.z;
      line[i + 3] = four.w;
    }
    float sums[4];
    UNROLL
    for (int k = 0; k < 4; ++k) {
      sums[k] = line[BLUR_HALO(RADIUS) + k] * weight[0];
      UNROLL
      for (int i = 1; i <= RADIUS; ++i) {
        sums[k] += (line[BLUR_HALO(RADIUS) + k - i] + line[BLUR_HALO(RADIUS) + k + i]) * weight[i];
      }
    }
    STORE4(target, picture * target_stride + (level * height + y) * target_pitch + x,
           float4(sums[0], sums[1], sums[2], sums[3]));
    if (feeds_next && (y & 1) == 0 && y + 1 < height) {
      const int half_at = picture * target_stride + y / 2 * halved_pitch + x / 2;
      if (x + 1 < width) AT(halved, half_at) = sums[0];
      if (x + 3 < width) AT(halved, half_at + 1) = sums[2];
    }
  }
}
