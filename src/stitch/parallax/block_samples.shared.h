// Small squares of samples from a photo at full size. Over so few pixels a warp map is affine.
#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

// The sample (i, j) lies at origin + i across + j down, and its level is value * gain + offset.
RECORD(SampleBlock) {
  float origin[2];
  float across[2];
  float down[2];
  float gain[3];
  float offset[3];
  int target;  // the index of its first sample
  int side;
  int taps;  // each sample is the mean of so many in each direction
};
BUFFER_OF(SampleBlock)

// The part of a photo that is used.
RECORD(PhotoBounds) {
  int width;
  int height;
  int channels;
  int pitch;
  int mask_pitch;  // 0 for no mask
  float centre_x;
  float centre_y;
  float squared_radius;
};

FUNCTION float4 block_position(SampleBlock block, float i, float j) {
  return float4(block.origin[0] + i * block.across[0] + j * block.down[0],
                block.origin[1] + i * block.across[1] + j * block.down[1], 0.0f, 0.0f);
}

// The pixel above and left of a tap in x and y, and the shares of the next ones in z and w.
FUNCTION float4 tap_position(SampleBlock block, PhotoBounds photo, int i, int j, int tap) {
  const float spread = block.taps > 1 ? 0.25f : 0.0f;
  const float4 at = block_position(block, float(i) + ((tap & 1) != 0 ? spread : -spread),
                                   float(j) + (tap > 1 ? spread : -spread));
  const float x = min(max(at.x, 0.0f), float(photo.width - 1));
  const float y = min(max(at.y, 0.0f), float(photo.height - 1));
  const float left = float(min(int(x), photo.width - 2));
  const float top = float(min(int(y), photo.height - 2));
  return float4(left, top, x - left, y - top);
}

FUNCTION bool is_in_bounds(PhotoBounds photo, IN(u8) mask, float4 at) {
  const float x = at.x - photo.centre_x;
  const float y = at.y - photo.centre_y;
  if (!(at.x >= -0.5f && at.y >= -0.5f && at.x < float(photo.width) - 0.5f &&
        at.y < float(photo.height) - 0.5f && x * x + y * y <= photo.squared_radius))
    return false;
  return photo.mask_pitch == 0 ||
         int(AT(mask, int(at.y + 0.5f) * photo.mask_pitch + int(at.x + 0.5f))) >= 128;
}

// From 1 to 255, since 0 marks a sample that the photo does not show.
FUNCTION int sample_level(SampleBlock block, int channel, float sum) {
  return int(min(max(sum * block.gain[channel] + block.offset[channel], 1.0f), 255.0f) + 0.5f);
}

END_SHARED
