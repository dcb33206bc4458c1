// The steps of warping one pixel of a photo that the kernel and the CPU share.
#pragma once

#include "stitch/blend/layer.shared.h"
#include "stitch/photometry/tone.shared.h"
#include "stitch/seams/fine_labels.shared.h"
#include "stitch/warp/device_map.shared.h"

BEGIN_SHARED

// A grid of gains, if it has any columns: red, green and blue at each node, from the index `first` of the
// nodes on.
RECORD(GainNodes) {
  int first;
  int columns;
  int rows;
};

RECORD(WarpParameters) {
  DeviceMap map;
  int pitch;
  int mask_pitch;  // 0 for no mask
  Tone tone;
  Response response;         // only for linear layers, whose tone is then a plain factor on the light
  float to_levels;           // from the photo's values to the tone's, which run from 0 to 255
  float from_levels;         // and from those to the layer's
  float white;               // the layer's largest value
  GainNodes exposure_gains;  // before the tone
  GainNodes seam_gains;      // after it
};
BUFFER_OF(WarpParameters)

// Where a photo is sampled for a place: the pixel in x and y, the gain that undoes vignetting in z, and in w
// 1 inside the photo and 0 outside. There its edge continues, so that blurring a layer pulls in no black.
FUNCTION float4 sampling_point(DeviceMap map, Tone tone, float4 place) {
  const float radius = sqrt(place.x * place.x + place.y * place.y);
  const bool is_past_circle = map.circle > 0.0f && radius > map.circle;
  const float share = is_past_circle ? map.circle / radius : 1.0f;
  const float4 pixel = pixel_at(map, float4(place.x * share, place.y * share, 0.0f, 0.0f));
  const float inside = distance_to_frame(map, pixel.x, pixel.y) >= 0.0f ? 1.0f : 0.0f;
  return float4(min(max(pixel.x, 0.0f), float(map.width - 1)), min(max(pixel.y, 0.0f), float(map.height - 1)),
                falloff_gain(tone, pixel.z), is_past_circle ? 0.0f : inside);
}

// The grid's gains at a pixel of the photo.
FUNCTION float4 local_gains(DeviceMap map, GainNodes grid, IN(float) nodes, float x, float y) {
  if (grid.columns == 0) return float4(1.0f, 1.0f, 1.0f, 0.0f);
  const float4 cell = displacement_cell(grid.columns, grid.rows, (x + 0.5f) / float(map.width),
                                        (y + 0.5f) / float(map.height));
  float gains[3];
  UNROLL
  for (int c = 0; c < 3; ++c) {
    const int upper = grid.first + 3 * int(cell.x) + c;
    const int lower = upper + 3 * grid.columns;
    gains[c] = bilinear(cell, AT(nodes, upper), AT(nodes, upper + 3), AT(nodes, lower), AT(nodes, lower + 3));
  }
  return float4(gains[0], gains[1], gains[2], 0.0f);
}

// The bits of one channel of a linear layer, from the photo's value.
FUNCTION uint linear_channel(WarpParameters warp, float gain, float value) {
  const float light = to_linear(warp.response, max(value, 0.0f) * warp.to_levels * (1.0f / 255.0f));
  return to_half(min(light * gain, largest_half));
}

END_SHARED
