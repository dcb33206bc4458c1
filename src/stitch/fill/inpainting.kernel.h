#include "stitch/fill/inpainting.shared.h"

KERNEL(continue_edges, GROUP(16, 8), READS(EdgeSample, edge), READS(float4, places), WRITES(float4, target),
       VALUE(int, count), VALUE(float, least_squared), VALUE(FillLevel, level), WORK(40.0 * count)) {
  if (GLOBAL_X >= level.width || GLOBAL_Y >= level.height) return;
  const int index = GLOBAL_Y * level.width + GLOBAL_X;
  AT(target, index) = smooth_continuation(edge, count, AT(places, index), least_squared);
}

KERNEL(continue_cells, GROUP(16, 8), READS(float4, given), READS(float4, smooth_colours),
       WRITES(float4, target), VALUE(FillLevel, coarse), VALUE(FillLevel, level)) {
  if (GLOBAL_X >= level.width || GLOBAL_Y >= level.height) return;
  const int index = GLOBAL_Y * level.width + GLOBAL_X;
  AT(target, index) = continued_cell(AT(given, index), smooth_colours, coarse, level, GLOBAL_X, GLOBAL_Y);
}

KERNEL(halve_cells, GROUP(16, 8), READS(float4, finer), WRITES(float4, target), VALUE(FillLevel, fine),
       VALUE(FillLevel, level)) {
  if (GLOBAL_X >= level.width || GLOBAL_Y >= level.height) return;
  const int index = GLOBAL_Y * level.width + GLOBAL_X;
  AT(target, index) = halved_cell(finer, fine, GLOBAL_X, GLOBAL_Y);
}

KERNEL(improve_offsets, GROUP(16, 8), READS(float4, cells), READS(float4, estimate), READS(int, offsets),
       WRITES(int, target), VALUE(int, jump), VALUE(int, radius), VALUE(int, seed), VALUE(FillLevel, level),
       WORK(10000)) {
  if (GLOBAL_X >= level.width || GLOBAL_Y >= level.height) return;
  const int index = GLOBAL_Y * level.width + GLOBAL_X;
  AT(target, index) = better_offset(cells, estimate, offsets, level, GLOBAL_X, GLOBAL_Y, jump, radius, seed);
}

KERNEL(vote_patches, GROUP(16, 8), READS(float4, cells), READS(int, offsets), WRITES(float4, target),
       VALUE(FillLevel, level), WORK(2500)) {
  if (GLOBAL_X >= level.width || GLOBAL_Y >= level.height) return;
  const int index = GLOBAL_Y * level.width + GLOBAL_X;
  AT(target, index) = voted_cell(cells, offsets, level, GLOBAL_X, GLOBAL_Y);
}

KERNEL(double_offsets, GROUP(16, 8), READS(int, coarser), WRITES(int, target), VALUE(FillLevel, coarse),
       VALUE(FillLevel, level)) {
  if (GLOBAL_X >= level.width || GLOBAL_Y >= level.height) return;
  const int index = GLOBAL_Y * level.width + GLOBAL_X;
  AT(target, index) = doubled_offset(coarser, coarse, GLOBAL_X, GLOBAL_Y);
}

KERNEL(finish_cells, GROUP(16, 8), READS(float4, cells), READS(float4, estimate), READS(int, offsets),
       READS(float, row_shares), WRITES(FillCell, target), VALUE(FillLevel, level), WORK(800)) {
  if (GLOBAL_X >= level.width || GLOBAL_Y >= level.height) return;
  const int index = GLOBAL_Y * level.width + GLOBAL_X;
  AT(target, index) =
      finished_cell(cells, estimate, offsets, level, GLOBAL_X, GLOBAL_Y, AT(row_shares, GLOBAL_Y));
}
