#pragma once

#include "imgproc/pixels.shared.h"

BEGIN_SHARED

// The sums of one label. All start at 0 and only grow, so the left and the top count from the far edges.
// The first record is no label's: its area is the largest label.
RECORD(LabelSums) {
  uint area;
  uint reach[4];  // width - left, height - top, right + 1, bottom + 1
  uint low[2];    // the halves of the sums of x and of y
  uint high[2];
};
BUFFER_OF(LabelSums)

CONSTANT int measured_rows = 32;  // of one workgroup

END_SHARED
