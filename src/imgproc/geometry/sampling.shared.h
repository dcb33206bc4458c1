// Source coordinates and interpolation weights, which resizing, remapping and to_tensor() share.
#pragma once

#include "imgproc/pixels.shared.h"

BEGIN_SHARED

// The kinds of SourceMapping, the mapping that gives each target pixel its coordinates in the source.
CONSTANT int from_map = 0;
CONSTANT int from_scale = 1;
CONSTANT int from_affine = 2;
CONSTANT int from_perspective = 3;
// In a batch, each picture may have its own map, or its own matrix as a row of the map's buffer.
CONSTANT int from_own_map = 4;
CONSTANT int from_own_matrix = 5;

RECORD(SourceMapping) {
  int kind;
  float matrix[9];
};

// What lies outside the source: a value of Border, and the colour of a constant border.
RECORD(BorderRule) {
  int border;
  float fill[4];
};

// Clamps a coordinate to what an int holds. NaN becomes a coordinate far outside the image.
FUNCTION float tamed(float place) { return place > -1.0e9f ? min(place, 1.0e9f) : -1.0e9f; }

// The first of the `taps` pixels round a coordinate. `taps` is 1 for nearest, 2 for linear and 4 for cubic.
FUNCTION int first_tap(int taps, float place) {
  return taps == 1 ? int(rint(place)) : int(floor(place)) + 1 - taps / 2;
}

// The weight of one of those pixels. The cubic has a = -0.75 in the formula of Keys, "Cubic Convolution
// Interpolation for Digital Image Processing", 1981.
FUNCTION float tap_weight(int taps, int tap, float place) {
  const float share = place - floor(place);
  if (taps < 4) return taps == 1 ? 1.0f : tap == 0 ? 1.0f - share : share;
  const float away = tap < 2 ? share + float(1 - tap) : float(tap - 1) - share;
  return tap == 1 || tap == 2 ? (1.25f * away - 2.25f) * away * away + 1.0f
                              : ((-0.75f * away + 3.75f) * away - 6.0f) * away + 3.0f;
}

// The source coordinate of a resized pixel. As in OpenCV, nearest interpolation takes the pixel under the
// target pixel's top left corner, not its centre.
FUNCTION float scaled_place(int taps, int position, int source_size, int size, float ratio) {
  if (taps > 1) return (float(position) + 0.5f) * ratio - 0.5f;
  if (max(source_size, size) >= 65536) return floor(float(position) * ratio);
  const uint exact = uint(position) * uint(source_size) / uint(size);
  return float(exact);
}

END_SHARED
