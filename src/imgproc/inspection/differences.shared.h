#pragma once

#include "imgproc/inspection/alignment.shared.h"

BEGIN_SHARED

// Whether any channel of two f32 pictures with packed rows differs by more than `threshold`, plus what the
// reference's own edges would cause if they were `tolerance` pixels out of place.
FUNCTION bool differs_at(IN(float) fixed_image, IN(float) warped, Pixels size, int channels, float threshold,
                         float tolerance, int x, int y) {
  bool differs = false;
  for (int c = 0; c < channels; ++c) {
    const int at = y * size.pitch + x * channels + c;
    const float own = AT(fixed_image, at);
    const float across = max(fabs(AT(fixed_image, x > 0 ? at - channels : at) - own),
                             fabs(AT(fixed_image, x + 1 < size.width ? at + channels : at) - own));
    const float down = max(fabs(AT(fixed_image, y > 0 ? at - size.pitch : at) - own),
                           fabs(AT(fixed_image, y + 1 < size.height ? at + size.pitch : at) - own));
    differs =
        differs || fabs(AT(warped, at) - own) > threshold + tolerance * sqrt(across * across + down * down);
  }
  return differs;
}

END_SHARED
