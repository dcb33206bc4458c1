#pragma once

#include "imgproc/pixels.shared.h"

BEGIN_SHARED

// A workgroup writes this many rows, and 128 elements of each less a halo of at most 32.
CONSTANT int correlated_rows = 16;
CONSTANT int max_correlation_halo = 32;

RECORD(CorrelationPlan) {
  int channels;
  int block_width;
  int anchor_x;
  int anchor_y;
  int border;
  float offset;
};

END_SHARED
