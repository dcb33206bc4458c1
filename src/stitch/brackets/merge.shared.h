// Merges one pixel of a bracket: the mean of its frames' light, each weighted by the inverse of its noise
// (Granados et al., "Optimal HDR Reconstruction with Linear Digital Cameras", 2010). The reference frame
// comes first, and a later one counts only as far as it agrees with those before it. So what has moved is
// shown once, where the reference has it.
#pragma once

#include "camera/displacement.shared.h"
#include "colour/curve.shared.h"
#include "stitch/blend/layer.shared.h"

BEGIN_SHARED

RECORD(Merge) {
  int frames;
  int pixels;     // in each frame's layer
  int format;     // layer_u8 or layer_u16
  float to_unit;  // from a layer's values
  int width;
  int height;
  int top;      // the first row that the layers have
  int columns;  // of each frame's grid of stillness
  int rows;
};

// Each frame has a table for the light of each channel, with the merged photo's white at 1, and one for its
// noise. The table that encodes the result comes after all those, and then the grids of stillness.
CONSTANT int tables_per_frame = 4;

// A frame's values from 0 to 1, and in w 1 if it shows the pixel.
FUNCTION float4 frame_values(Merge merge, IN(uint) layers, int frame, int pixel) {
  const int at = (frame * merge.pixels + pixel) * merge.format;
  const uint high = AT(layers, at);
  const uint low = AT(layers, at + merge.format - 1);
  const int shift = 8 * (merge.format - 1);
  return float4(float(channel_of(high, 0) << shift | channel_of(low, 0)) * merge.to_unit,
                float(channel_of(high, 1) << shift | channel_of(low, 1)) * merge.to_unit,
                float(channel_of(high, 2) << shift | channel_of(low, 2)) * merge.to_unit,
                top_byte(high) > 0 ? 1.0f : 0.0f);
}

// Truncating the result rounds it to values of u16.
FUNCTION float4 merged_colour(Merge merge, IN(uint) layers, IN(float) tables, int pixel) {
  float sums[3];
  float bounds[3];  // the light is at least this, even where all frames are clipped
  float estimates[3];
  UNROLL
  for (int c = 0; c < 3; ++c) sums[c] = bounds[c] = estimates[c] = 0.0f;
  float total = 1e-30f;
  float trust = 0.0f;  // 1 once a frame has shown the pixel unclipped
  float least_noise = 1.0f;
  const int last = merge.frames * tables_per_frame;
  const int row = pixel / merge.width;
  const float4 cell = displacement_cell(merge.columns, merge.rows,
                                        (float(pixel - row * merge.width) + 0.5f) / float(merge.width),
                                        (float(merge.top + row) + 0.5f) / float(merge.height));
  for (int frame = 0; frame < merge.frames; ++frame) {
    const float4 values = frame_values(merge, layers, frame, pixel);
    const float peak = max(values.x, max(values.y, values.z));
    const float unclipped = clamp((0.975f - peak) * 14.0f, 0.0f, 1.0f);
    if (unclipped == 0.0f && trust == 1.0f) continue;
    // Where a frame has moved or has no pixel, it only stands in for what the others have clipped. Its edge,
    // which the layer continues, is a better guess than their grey.
    const int node = (last + 1) * (curve_steps + 1) + frame * merge.columns * merge.rows + int(cell.x);
    const float stillness =
        values.w * bilinear(cell, AT(tables, node), AT(tables, node + 1), AT(tables, node + merge.columns),
                            AT(tables, node + merge.columns + 1));
    const int first = frame * tables_per_frame;
    float light[3];
    light[0] = curve_at(tables, first, values.x);
    light[1] = curve_at(tables, first + 1, values.y);
    light[2] = curve_at(tables, first + 2, values.z);
    const float noise = curve_at(tables, first + 3, peak);
    // Where the frames so far are clipped, this one may have any more light than they show, but not much
    // less.
    const float allowance = 3.0f * sqrt(noise * noise + least_noise * least_noise) +
                            0.03f * max(estimates[0], max(estimates[1], estimates[2]));
    float misfit = 0.0f;
    UNROLL
    for (int c = 0; c < 3; ++c) {
      const float difference =
          max((light[c] - estimates[c]) * trust, (estimates[c] - light[c]) * max(trust, 0.5f));
      misfit = max(misfit, difference / (allowance + 0.08f * estimates[c]));
    }
    const float agreement = clamp(2.6f - 1.6f * misfit, 0.0f, 1.0f) * (1.0f - trust * (1.0f - stillness));
    const float weight = agreement * agreement * unclipped * unclipped / (noise * noise);
    total += weight;
    trust = max(trust, agreement * unclipped);
    least_noise = agreement > 0.5f ? min(least_noise, noise) : least_noise;
    UNROLL
    for (int c = 0; c < 3; ++c) {
      sums[c] += weight * light[c];
      bounds[c] = max(bounds[c], agreement * light[c]);
      estimates[c] = bounds[c] + trust * (sums[c] / total - bounds[c]);
    }
  }
  return float4(encoded_by(tables, last, estimates[0]) * 65535.0f + 0.5f,
                encoded_by(tables, last, estimates[1]) * 65535.0f + 0.5f,
                encoded_by(tables, last, estimates[2]) * 65535.0f + 0.5f, 0.0f);
}

END_SHARED
