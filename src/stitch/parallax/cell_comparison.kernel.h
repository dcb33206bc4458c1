#include "stitch/parallax/cell_comparison.shared.h"

FUNCTION float4 rgba_at(IN(uint) layer, int at) {
  const uint pixel = AT(layer, at);
  return float4(float(pixel & 255u), float((pixel >> 8) & 255u), float((pixel >> 16) & 255u),
                float(pixel >> 24));
}

FUNCTION ComparedCell compare_cell(IN(uint) first, IN(uint) second, int width, int height, int x, int y,
                                   float4 flow) {
  ComparedCell cell = unseen_cell(flow);
  if (!is_cell_inside(width, height, x, y, flow)) return cell;
  const float left = float(x) + flow.x;
  const float top = float(y) + flow.y;
  const float across = left - floor(left);
  const float down = top - floor(top);
  float4 sums = float4(0.0f, 0.0f, 0.0f, 0.0f);
  float4 squares = sums;
  float4 xx = sums;
  float4 xy = sums;
  float4 yy = sums;
  float least = 255.0f;
  for (int i = 0; i < cell_side * cell_side; ++i) {
    const int own = (y + i / cell_side) * width + x + i % cell_side;
    const int other = (int(top) + i / cell_side) * width + int(left) + i % cell_side;
    const float4 seen =
        (rgba_at(second, other) * (1.0f - across) + rgba_at(second, other + 1) * across) * (1.0f - down) +
        (rgba_at(second, other + width) * (1.0f - across) + rgba_at(second, other + width + 1) * across) *
            down;
    const float4 value = rgba_at(first, own);
    const float4 slope_x = rgba_at(first, own + 1) - rgba_at(first, own - 1);
    const float4 slope_y = rgba_at(first, own + width) - rgba_at(first, own - width);
    sums = sums + (value - seen);
    squares = squares + (value - seen) * (value - seen);
    xx = xx + slope_x * slope_x;
    xy = xy + slope_x * slope_y;
    yy = yy + slope_y * slope_y;
    least = min(least, min(value.w, seen.w));
  }
  if (least < least_mask) return cell;
  cell.confidence = flow.z;
  cell = with_channel(cell, sums.x, squares.x, xx.x, xy.x, yy.x);
  cell = with_channel(cell, sums.y, squares.y, xx.y, xy.y, yy.y);
  return with_channel(cell, sums.z, squares.z, xx.z, xy.z, yy.z);
}

// Without flow, `vectors_pitch` is 0.
KERNEL(compare_cells, GROUP(16, 4), READS(uint, first), READS(uint, second), READS(float, vectors),
       READS(float, confidence), WRITES(ComparedCell, cells), VALUE(int, width), VALUE(int, height),
       VALUE(int, vectors_pitch), VALUE(int, confidence_pitch), WORK(2500)) {
  if (GLOBAL_X >= width / cell_side || GLOBAL_Y >= height / cell_side) return;
  float4 flow = float4(0.0f, 0.0f, 1.0f, 0.0f);
  if (vectors_pitch > 0)
    flow = flow_of_cell(vectors, vectors_pitch, confidence, confidence_pitch, GLOBAL_X, GLOBAL_Y);
  AT(cells, GLOBAL_Y * (width / cell_side) + GLOBAL_X) =
      compare_cell(first, second, width, height, GLOBAL_X * cell_side, GLOBAL_Y * cell_side, flow);
}
