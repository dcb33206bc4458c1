#include "medical/segments/surfaces.shared.h"

KERNEL(draw_surfaces, GROUP(8, 8), READS(Rays, jobs), READS(StackSlice, table), READS(u8, labels),
       READS(int, clearances), READS(float, depths), WRITES(uint, target), VALUE(Stack, stack),
       VALUE(float, opacity), WORK()) {
  if (GLOBAL_X >= AT(jobs, 0).width || GLOBAL_Y >= AT(jobs, 0).height) return;
  const int at = GLOBAL_Y * AT(jobs, 0).target_pitch + GLOBAL_X;
  AT(target, at) = with_surfaces(jobs, table, stack, labels, clearances, depths, opacity, GLOBAL_X, GLOBAL_Y,
                                 AT(target, at));
}
