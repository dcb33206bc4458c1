// The stitch samples photos of u8 and u16 only. So it holds linear light as a root, in u16, which keeps a
// relative precision better than a half float's over many stops, and shows detail to the feature detector.
#pragma once

#include "colour/colour_space.h"
#include "pixmoor/image_file.h"

namespace pixmoor {

/// The light is `scale` times the value's share of white to the power `gamma`.
struct LightCoding {
  double gamma = 0;  ///< 2, 4 or 8; 0 for a photo that is not coded so.
  double scale = 1;

  Curve curve() const {
    return Curve([this](double value) { return scale * std::pow(value, gamma); });
  }
};

/// The coding of light up to `white`, with the least gamma that shows the median clearly.
LightCoding choose_coding(double median, double white);

/// Replaces a photo's f16 or f32 by u16. With `clips_at_1`, as raw data does, that becomes white; otherwise
/// nothing comes near white, so that nothing counts as burnt. Negative light becomes black.
LightCoding encode_light(Photo& photo, bool clips_at_1);

}  // namespace pixmoor
