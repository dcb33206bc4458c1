#pragma once

#include "stitch/warp.shared.h"

BEGIN_SHARED

// A rectangle of the sketch's grid, which may run past the right edge and wrap, and where its pixels start.
RECORD(Thumbnail) {
  int x;
  int y;
  int width;
  int height;
  int offset;
};
BUFFER_OF(Thumbnail)

// A rectangle that two thumbnails share.
RECORD(Overlap) {
  int a;
  int b;
  int x;
  int y;
  int width;
  int height;
  int a_offset;  // of its first pixel
  int a_pitch;
  int b_offset;
  int b_pitch;
};
BUFFER_OF(Overlap)

FUNCTION uint pixel_of_a(IN(uint) pixels, Overlap overlap, int x, int y) {
  return AT(pixels, overlap.a_offset + y * overlap.a_pitch + x);
}
FUNCTION uint pixel_of_b(IN(uint) pixels, Overlap overlap, int x, int y) {
  return AT(pixels, overlap.b_offset + y * overlap.b_pitch + x);
}
FUNCTION bool both_cover(uint a, uint b) { return min(top_byte(a), top_byte(b)) >= least_covering_claim; }

END_SHARED
