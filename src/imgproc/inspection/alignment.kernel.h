#include "imgproc/inspection/alignment.shared.h"

KERNEL(sum_alignment, GROUP(64, 1), READS(float, fixed_grey), READS(float, warped), WRITES(NormalSums, sums),
       VALUE(Pixels, size), VALUE(WarpedFrame, frame), VALUE(BrightnessFit, fit), WORK(10000)) {
  if (GLOBAL_X >= size.width) return;
  AT(sums, GLOBAL_Y * size.width + GLOBAL_X) =
      sum_alignment_column(fixed_grey, warped, size, frame, fit, GLOBAL_X, GLOBAL_Y * summed_rows);
}
