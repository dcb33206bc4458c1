// The inverse warp of one pixel: from its direction to a place in the photo.
#pragma once

#include "stitch/rgba.shared.h"
#include "stitch/tone.shared.h"

BEGIN_SHARED

RECORD(WarpCamera) {
  float matrix[9];  // from a direction to pixels about the centre, before distortion
  float centre_x;
  float centre_y;
  float distortion;  // for each squared pixel of radius
  float max_squared_radius;
  int width;
  int height;
  int pitch;
  ToneCurve tone[3];
};
BUFFER_OF(WarpCamera)

RECORD(PhotoPlace) {
  float x;
  float y;
};

// Directions behind the camera land far outside the photo.
CONSTANT float least_depth = 1e-4f;

FUNCTION PhotoPlace place_in_photo(WarpCamera camera, float4 column, float4 row) {
  const float dx = column.x * row.x;
  const float dy = column.y * row.y;
  const float dz = column.z * row.z;
  const float depth = camera.matrix[6] * dx + camera.matrix[7] * dy + camera.matrix[8] * dz;
  const float inverse = 1.0f / max(depth, least_depth);
  const float x =
      depth > 0.0f ? (camera.matrix[0] * dx + camera.matrix[1] * dy + camera.matrix[2] * dz) * inverse : 1e6f;
  const float y = (camera.matrix[3] * dx + camera.matrix[4] * dy + camera.matrix[5] * dz) * inverse;
  const float scale = 1.0f + camera.distortion * min(x * x + y * y, camera.max_squared_radius);
  PhotoPlace place;
  place.x = camera.centre_x + x * scale;
  place.y = camera.centre_y + y * scale;
  return place;
}

// How far inside the photo a place lies along one axis, in pixels; negative outside.
FUNCTION float depth_inside(float position, int size) {
  return min(position + 0.5f, float(size) - 0.5f - position);
}

// Bilinear. Outside the photo its edge continues, so that blurring a warped photo pulls in no black.
FUNCTION uint sample_photo(IN(u8) photo, WarpCamera camera, PhotoPlace place) {
  const float x = clamp(place.x, 0.0f, float(camera.width - 1));
  const float y = clamp(place.y, 0.0f, float(camera.height - 1));
  const int left = min(int(x), camera.width - 2);
  const int top = min(int(y), camera.height - 2);
  const float to_right = x - float(left);
  const float to_below = y - float(top);
  uint pixel = 0u;
  UNROLL
  for (int channel = 0; channel < 3; ++channel) {
    const int at = top * camera.pitch + left * 3 + channel;
    const float upper = float(AT(photo, at)) + (float(AT(photo, at + 3)) - float(AT(photo, at))) * to_right;
    const int below = at + camera.pitch;
    const float lower =
        float(AT(photo, below)) + (float(AT(photo, below + 3)) - float(AT(photo, below))) * to_right;
    pixel |= uint(apply_tone(camera.tone[channel], upper + (lower - upper) * to_below) + 0.5f)
             << (8 * channel);
  }
  return pixel;
}

// A thumbnail's top byte is its claim to a cell: 0 for none, 1 just outside the photo, and from 2 at the
// photo's edge up to 255 at its centre.
CONSTANT int least_covering_claim = 2;

FUNCTION uint thumbnail_pixel(IN(u8) photo, WarpCamera camera, float4 column, float4 row) {
  const PhotoPlace place = place_in_photo(camera, column, row);
  const float across = depth_inside(place.x, camera.width);
  const float down = depth_inside(place.y, camera.height);
  int claim = min(across, down) > -2.0f ? 1 : 0;
  // A shrunken photo's edge is a little off the true one, so the outermost quarter pixel does not count.
  if (min(across, down) >= 0.25f) {
    claim =
        least_covering_claim + int(253.0f * sqrt(4.0f * across * down / float(camera.width * camera.height)));
  }
  return sample_photo(photo, camera, place) | (uint(claim) << 24);
}

// A layer's top byte inside the photo, from the share of the four nearest cells that it owns. The fourth
// power narrows a seam to a quarter of a cell, yet keeps it smooth.
FUNCTION uint layer_mask(float share) { return uint(1.5f + 254.0f * (share * share) * (share * share)); }

END_SHARED
