// Each launch has a layer of workgroups for each strip.
#include "video/seams/moving_seams.shared.h"

KERNEL(sample_strips, GROUP(32, 8), READS(u8, frames), READS(FrameView, views), READS(RigCamera, cameras),
       READS(u8, fields), READS(float, displacements), READS(float4, exposures), READS(SeamStrip, strips),
       READS(SeamColumn, state), WRITES(uint, atlas), VALUE(int, strip_count), VALUE(int, pitch),
       WORK(1000)) {
  if (GLOBAL_X >= 2 * AT(strips, GROUP_Z).columns || GLOBAL_Y >= 4 * AT(strips, GROUP_Z).rows) return;
  AT(atlas, (AT(strips, GROUP_Z).first_row + GLOBAL_Y) * pitch + GLOBAL_X) =
      strip_pixel(frames, views, cameras, fields, displacements, exposures, strips, strip_count, state,
                  GROUP_Z, GLOBAL_X, GLOBAL_Y);
}

// Cells are stored column by column, so in the next two kernels x is a cell's row.
KERNEL(compare_strips, GROUP(32, 8), READS(uint, atlas), READS(SeamStrip, strips), WRITES(SeamCell, cells),
       VALUE(int, pitch), VALUE(int, is_first)) {
  const SeamStrip strip = AT(strips, GROUP_Z);
  if (GLOBAL_X >= strip.rows || GLOBAL_Y >= strip.columns) return;
  const int at = strip.first_cell + GLOBAL_Y * strip.rows + GLOBAL_X;
  AT(cells, at) = compared_cell(atlas, pitch, strip, AT(cells, at), GLOBAL_Y, GLOBAL_X, is_first);
}

KERNEL(price_cells, GROUP(32, 8), READS(SeamCell, cells), READS(float, fixed_costs), READS(SeamStrip, strips),
       READS(SeamColumn, state), WRITES(float, costs), VALUE(int, is_first), WORK(1000)) {
  const SeamStrip strip = AT(strips, GROUP_Z);
  if (GLOBAL_X >= strip.rows || GLOBAL_Y >= strip.columns) return;
  const int at = strip.first_cell + GLOBAL_Y * strip.rows + GLOBAL_X;
  AT(costs, at) = AT(fixed_costs, at) + seam_cost(cells, strip, GLOBAL_Y, GLOBAL_X) +
                  price_of_moving(AT(state, strip.first_column + GLOBAL_Y), GLOBAL_X, is_first);
}

// Dynamic programming, with an invocation for each row. `origins` gets the row from which each cell is
// reached.
KERNEL(sweep_seams, GROUP(128, 1), SHARED(float, totals, 2 * 128), READS(float, costs),
       READS(SeamStrip, strips), WRITES(u8, origins), WRITES(float, last_totals), WORK(60000)) {
  const int rows = AT(strips, GROUP_Z).rows;
  const int first = AT(strips, GROUP_Z).first_cell;
  const int columns = AT(strips, GROUP_Z).columns;
  const int y = min(LOCAL_X, rows - 1);
  totals[LOCAL_X] = 0.0f;
  float cost = AT(costs, first + y);
  float least = 0.0f;
  BARRIER();
  for (int x = 0; x < columns; ++x) {
    const float next_cost = AT(costs, first + min(x + 1, columns - 1) * rows + y);
    int origin = y;
    least = 1.0e30f;
    UNROLL
    for (int away = -steepest_seam; away <= steepest_seam; ++away) {
      const int row = clamp(y + away, 0, rows - 1);
      const float total = totals[x % 2 * 128 + row] + cost_of_step(cost, row - y);
      origin = total < least ? row : origin;
      least = min(least, total);
    }
    totals[(x + 1) % 2 * 128 + LOCAL_X] = least;
    if (LOCAL_X < rows) AT(origins, first + x * rows + y) = u8(origin);
    cost = next_cost;
    BARRIER();
  }
  AT(last_totals, GROUP_Z * 128 + LOCAL_X) = least;
}

KERNEL(trace_seams, GROUP(64, 1), READS(u8, origins), READS(float, last_totals), READS(SeamStrip, strips),
       WRITES(int, path), VALUE(int, strip_count), WORK(20000)) {
  if (GLOBAL_X >= strip_count) return;
  const SeamStrip strip = AT(strips, GLOBAL_X);
  int row = 0;
  for (int y = 1; y < strip.rows; ++y)
    row = AT(last_totals, GLOBAL_X * 128 + y) < AT(last_totals, GLOBAL_X * 128 + row) ? y : row;
  for (int x = strip.columns - 1; x >= 0; --x) {
    AT(path, strip.first_column + x) = row;
    row = int(AT(origins, strip.first_cell + x * strip.rows + row));
  }
}

KERNEL(follow_shifts, GROUP(64, 1), READS(SeamStrip, strips), READS(SeamColumn, state), READS(int, path),
       READS(SeamCell, cells), READS(float, flows), READS(float, confidences), WRITES(SeamColumn, next),
       VALUE(int, pitch), VALUE(int, is_first), WORK(1000)) {
  const SeamStrip strip = AT(strips, GROUP_Z);
  if (GLOBAL_X >= strip.columns) return;
  AT(next, strip.first_column + GLOBAL_X) =
      followed_column(strip, state, path, cells, flows, confidences, pitch, GLOBAL_X, is_first);
}

KERNEL(limit_shifts, GROUP(64, 1), READS(SeamStrip, strips), READS(SeamColumn, next),
       WRITES(SeamColumn, state), WORK(3000)) {
  const SeamStrip strip = AT(strips, GROUP_Z);
  if (GLOBAL_X < strip.columns)
    AT(state, strip.first_column + GLOBAL_X) = gentle_column(strip, next, GLOBAL_X);
}

KERNEL(bend_rig, GROUP(32, 8), READS(RigCamera, cameras), READS(RigLayer, layers), READS(u8, seams),
       READS(float, displacements), READS(float4, lines), READS(SeamStrip, strips), READS(SeamColumn, state),
       WRITES(float4, nodes), VALUE(int, count), VALUE(int, strip_count), WORK(600.0 * count)) {
  const RigLayer layer = AT(layers, GROUP_Z);
  if (GLOBAL_X >= layer.nodes_across || GLOBAL_Y >= layer.nodes_down) return;
  AT(nodes, layer.first_node + GLOBAL_Y * layer.nodes_across + GLOBAL_X) = make_moving_node(
      cameras, count, seams, displacements, strips, strip_count, state, layer.camera,
      AT(lines, layer.first_line + GLOBAL_X), AT(lines, layer.first_line + layer.nodes_across + GLOBAL_Y));
}
