// Converts one pixel between colour spaces: a curve for each channel, a matrix, and the inverse of a curve.
#pragma once

#include "colour/curve.shared.h"

BEGIN_SHARED

RECORD(Conversion) {
  float matrix[9];  // to the target's light, with its white at 1
  float to_unit;    // from the source's values
  float white;      // the target's largest value
  int width;
  int height;
  int channels;  // 1 or 3; the target has 3
  int pitch;
};
BUFFER_OF(Conversion)

// The tables are the source's three curves, and then the target's inverse. Truncating the result rounds it.
FUNCTION float4 converted_colour(Conversion conversion, IN(float) tables, float4 colour) {
  const float red = curve_at(tables, 0, colour.x * conversion.to_unit);
  const float green = curve_at(tables, 1, colour.y * conversion.to_unit);
  const float blue = curve_at(tables, 2, colour.z * conversion.to_unit);
  float values[3];
  UNROLL
  for (int c = 0; c < 3; ++c) {
    const float light = conversion.matrix[3 * c] * red + conversion.matrix[3 * c + 1] * green +
                        conversion.matrix[3 * c + 2] * blue;
    values[c] = encoded_by(tables, 3, light) * conversion.white + 0.5f;
  }
  return float4(values[0], values[1], values[2], 0.0f);
}

END_SHARED
