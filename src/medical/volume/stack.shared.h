// The geometry of a stack of slices, which may be tilted or unevenly spaced. Kernels work in the volume's
// frame: the affine coordinates in which x and y count the first slice's columns and rows, and z counts mean
// steps from the first slice to the last. The frame absorbs any gantry tilt as a shear. Uneven gaps and drift
// (the sideways offsets of single slices) remain, and are corrected with a table of slices.
#pragma once

#include "imgproc/to_grey.shared.h"

BEGIN_SHARED

RECORD(Vec3f) {
  float x;
  float y;
  float z;
};

RECORD(Stack) {
  int columns;
  int rows;
  int slices;
  int channels;
  int pitch;  // The row pitch, in elements.
  // 1 if the frame's coordinates are voxel indices, and all slices have the slope and intercept below.
  int is_regular;
  float slope;
  float intercept;
  float low_z;
  float high_z;
  float padding_low;  // It exceeds padding_high if the volume has no padding value.
  float padding_high;
};

// An entry of the table of slices. The table ends in a copy of the last slice, one step further on, so that
// every slice has a next one to interpolate with.
RECORD(StackSlice) {
  Vec3f origin;
  float slope;
  float intercept;
  float thickness;  // In millimetres.
  int search_from;  // Entry i holds the last slice whose z is at most i, where a search starts.
  // The stretch between this slice and the next that is a hole in the stack, in fractional slice indices. It
  // is empty if there is none.
  float hole_low;
  float hole_high;
};
BUFFER_OF(StackSlice)

FUNCTION Vec3f make_vec3f(float x, float y, float z) {
  Vec3f place;
  place.x = x;
  place.y = y;
  place.z = z;
  return place;
}

FUNCTION Vec3f add_scaled(Vec3f from, Vec3f by, float times) {
  return make_vec3f(from.x + by.x * times, from.y + by.y * times, from.z + by.z * times);
}

FUNCTION float lerp(float a, float b, float fraction) { return a + (b - a) * fraction; }

// Converts a point of the frame to fractional voxel indices. Unless the stack is regular, z is clamped to lie
// between the first slice and the last.
FUNCTION Vec3f to_indices(IN(StackSlice) table, Stack stack, Vec3f at) {
  if (stack.is_regular != 0) return at;
  const float z = clamp(at.z, 0.0f, float(stack.slices - 1));
  int k = AT(table, clamp(int(z), 0, stack.slices - 1)).search_from;
  while (AT(table, k + 1).origin.z <= z) ++k;
  const Vec3f below = AT(table, k).origin;
  const Vec3f above = AT(table, k + 1).origin;
  const float fraction = (z - below.z) / (above.z - below.z);
  return make_vec3f(at.x - lerp(below.x, above.x, fraction), at.y - lerp(below.y, above.y, fraction),
                    float(k) + fraction);
}

// True if x and y lie within the slices, which extend half a voxel beyond their outermost voxels' centres,
// and z lies in no hole.
FUNCTION bool is_scanned(IN(StackSlice) table, Stack stack, Vec3f indices) {
  if (stack.is_regular == 0 && indices.z > AT(table, int(indices.z)).hole_low &&
      indices.z < AT(table, int(indices.z)).hole_high)
    return false;
  return indices.x >= -0.5f && indices.x <= float(stack.columns) - 0.5f && indices.y >= -0.5f &&
         indices.y <= float(stack.rows) - 0.5f;
}

FUNCTION bool is_padding(Stack stack, float stored) {
  return stored >= stack.padding_low && stored <= stack.padding_high;
}

// False for a padding value, NaN or infinity.
FUNCTION bool is_measured(Stack stack, float stored) {
  return !is_padding(stack, stored) && fabs(stored) < 3.0e38f;
}

END_SHARED

// The stored value at an element's index, or the luma if the volume is in colour.
#define GREY_AT(voxels, stack, index) \
  ((stack).channels == 1              \
       ? float(AT(voxels, index))     \
       : luma(float(AT(voxels, index)), float(AT(voxels, (index) + 1)), float(AT(voxels, (index) + 2))))
