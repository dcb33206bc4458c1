#include "imgproc/filter/filter_2d.shared.h"
#include "imgproc/geometry/sampling.device.h"

// The weights are taken in blocks of ROWS rows and `plan.block_width` columns. For each block the workgroup
// converts its pixels to floats once, and each invocation slides down a column of them in registers.
KERNEL(correlate_image, GROUP(128, 1), VARIANTS(PIXEL, u8, u16, i16, f32), VARIANTS(ROWS, 3, 5, 8),
       VARIANTS(AS_FLOAT, 0, 1), SHARED(float, tile, 23 * 128 + 32), READS(PIXEL, source),
       READS(float, weights), WRITES(PIXEL, target), WRITES(float, floats), VALUE(Pixels, from),
       VALUE(Pixels, window), VALUE(int, target_pitch), VALUE(Limits, limits), VALUE(CorrelationPlan, plan),
       WORK(300 + 25.0 * window.width * window.height)) {
  const int columns = 128 - (plan.block_width - 1) * plan.channels;
  const int x = GROUP_X * columns + LOCAL_X;
  const int top = GROUP_Y * correlated_rows;
  const int pixel = x / plan.channels;
  float sums[correlated_rows];
  UNROLL
  for (int row = 0; row < correlated_rows; ++row) sums[row] = plan.offset;
  const int blocks_across = (window.width + plan.block_width - 1) / plan.block_width;
  for (int block = 0; block < blocks_across * ((window.height + ROWS - 1) / ROWS); ++block) {
    const int block_x = block % blocks_across * plan.block_width;
    const int block_y = block / blocks_across * ROWS;
    const int column = inside_border(plan.border, pixel + block_x - plan.anchor_x, from.width);
    const int element = max(column, 0) * plan.channels + x - pixel * plan.channels;
    const int first_row = top + block_y - plan.anchor_y;
    float values[correlated_rows + ROWS - 1];
    if (first_row >= 0 && first_row + correlated_rows + ROWS - 1 <= from.height) {
      UNROLL
      for (int i = 0; i < correlated_rows + ROWS - 1; ++i)
        values[i] = float(AT(source, (first_row + i) * from.pitch + element));
    } else {
      UNROLL
      for (int i = 0; i < correlated_rows + ROWS - 1; ++i) {
        const int y = inside_border(plan.border, first_row + i, from.height);
        const float value = float(AT(source, max(y, 0) * from.pitch + element));
        values[i] = y < 0 ? 0.0f : value;
      }
    }
    BARRIER();
    UNROLL
    for (int i = 0; i < correlated_rows + ROWS - 1; ++i)
      tile[i * 128 + LOCAL_X] = column < 0 ? 0.0f : values[i];
    BARRIER();
    // The invocations of the halo sum what lies beyond their row of the tile, and write nothing.
    for (int dx = 0; dx < min(plan.block_width, window.width - block_x); ++dx) {
      UNROLL
      for (int i = 0; i < correlated_rows + ROWS - 1; ++i)
        values[i] = tile[i * 128 + LOCAL_X + dx * plan.channels];
      UNROLL
      for (int dy = 0; dy < ROWS; ++dy) {
        if (block_y + dy < window.height) {
          const float weight = AT(weights, (block_y + dy) * window.pitch + block_x + dx);
          UNROLL
          for (int row = 0; row < correlated_rows; ++row) sums[row] += weight * values[row + dy];
        }
      }
    }
  }
  if (LOCAL_X >= columns || pixel >= from.width) return;
  UNROLL
  for (int row = 0; row < correlated_rows; ++row) {
    const int at = (top + row) * target_pitch + x;
    if (top + row < from.height && AS_FLOAT != 0) AT(floats, at) = sums[row];
    if (top + row < from.height && AS_FLOAT == 0)
      AT(target, at) = IS_FLOAT(PIXEL) ? PIXEL(sums[row]) : PIXEL(nearest_whole(limits, sums[row]));
  }
}
