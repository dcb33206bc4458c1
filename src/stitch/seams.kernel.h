#include "stitch/seams.shared.h"

KERNEL(claim_cells, GROUP(32, 4), READS(uint, pixels), READS(Thumbnail, thumbnails),
       WRITES(Claimants, claimants), WRITES(int, owners), VALUE(int, count), VALUE(int, width),
       VALUE(int, height)) {
  if (GLOBAL_X >= width || GLOBAL_Y >= height) return;
  const Claimants found = find_claimants(pixels, thumbnails, count, width, GLOBAL_X, GLOBAL_Y);
  AT(claimants, GLOBAL_Y * width + GLOBAL_X) = found;
  AT(owners, GLOBAL_Y * width + GLOBAL_X) = found.first;
}

KERNEL(price_seams, GROUP(32, 4), READS(uint, pixels), READS(Claimants, claimants), READS(Seam, seams),
       WRITES(int, costs), VALUE(int, grid_width)) {
  const Seam seam = AT(seams, GROUP_Z);
  if (GLOBAL_X >= seam.positions || GLOBAL_Y >= seam.steps) return;
  AT(costs, seam.first_cost + GLOBAL_Y * seam.positions + GLOBAL_X) =
      seam_cost(pixels, claimants, seam, grid_width, GLOBAL_Y, GLOBAL_X);
}

// Dynamic programming, one workgroup for each seam. Each cost is replaced by the turn that leads to it, and
// the last step of the path is written.
KERNEL(search_seams, GROUP(256, 1), SHARED(int, totals, 2 * MAX_SEAM_POSITIONS), READS(Seam, seams),
       WRITES(int, costs), WRITES(int, paths)) {
  const Seam seam = AT(seams, GROUP_X);
  const int last = seam.positions - 1;
  for (int i = LOCAL_X; i <= last; i += 256) totals[i] = 0;
  BARRIER();
  for (int step = 0; step < seam.steps; ++step) {
    const int earlier = (step & 1) * MAX_SEAM_POSITIONS;
    for (int i = LOCAL_X; i <= last; i += 256) {
      const int turn = cheapest_turn(totals[earlier + max(i - 1, 0)], totals[earlier + i],
                                     totals[earlier + min(i + 1, last)]);
      const int at = seam.first_cost + step * seam.positions + i;
      totals[MAX_SEAM_POSITIONS - earlier + i] = totals[earlier + i + turn] + AT(costs, at);
      AT(costs, at) = turn;
    }
    BARRIER();
  }
  if (LOCAL_X == 0) {
    const int final_totals = (seam.steps & 1) * MAX_SEAM_POSITIONS;
    int best = 0;
    for (int i = 1; i <= last; ++i) best = totals[final_totals + i] < totals[final_totals + best] ? i : best;
    AT(paths, seam.first_step + seam.steps - 1) = best;
  }
}

KERNEL(trace_seams, GROUP(64, 1), READS(Seam, seams), READS(int, turns), WRITES(int, paths),
       VALUE(int, count)) {
  if (LINEAR_INDEX >= count) return;
  const Seam seam = AT(seams, LINEAR_INDEX);
  int position = AT(paths, seam.first_step + seam.steps - 1);
  for (int step = seam.steps - 1; step > 0; --step) {
    position += AT(turns, seam.first_cost + step * seam.positions + position);
    AT(paths, seam.first_step + step - 1) = position;
  }
}

KERNEL(apply_seams, GROUP(32, 4), READS(Claimants, claimants), READS(Seam, seams), READS(int, paths),
       WRITES(int, owners), VALUE(int, grid_width)) {
  const Seam seam = AT(seams, GROUP_Z);
  if (GLOBAL_X >= seam.positions || GLOBAL_Y >= seam.steps) return;
  const int cell =
      cell_of(seam.overlap, grid_width, seam_x(seam, GLOBAL_Y, GLOBAL_X), seam_y(seam, GLOBAL_Y, GLOBAL_X));
  if (!is_contested(AT(claimants, cell), seam.overlap)) return;
  AT(owners, cell) = GLOBAL_X <= AT(paths, seam.first_step + GLOBAL_Y) ? seam.overlap.a : seam.overlap.b;
}
