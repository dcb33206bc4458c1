// The stitch samples photos of u8 and u16 only. So it holds linear light as a root, in u16, which keeps a
// relative precision better than a half float's over many stops, and shows detail to the feature detector.
#pragma once

#include "colour/colour_space.h"
#include "pixmoor/image_file.h"

namespace pixmoor {

/// A value stands for `floor` plus `scale` times its share of white to the power `gamma`.
struct LightCoding {
  double gamma = 0;  ///< 2, 4 or 8 for light, 1 for measurements, and 0 for a photo that is not coded.
  double scale = 1;
  double floor = 0;    ///< Only for measurements.
  double highest = 0;  ///< The most that any of a photo's values stands for.

  bool is_measured() const { return gamma == 1; }
  /// Without the floor.
  Curve curve() const {
    return Curve([this](double value) { return scale * std::pow(value, gamma); });
  }
};

/// The coding of light up to `white`, with the least gamma that shows the median clearly.
LightCoding choose_coding(double median, double white);

/// The coding of measurements in that range. Whole numbers keep their values if 16 bits can hold their span.
LightCoding coding_of_range(double low, double high);

/// Replaces a photo's f16 or f32 by u16. Whole numbers, and grey with negative values, are measurements. All
/// else is light, of which the negative becomes black. With `clips_at_1`, as raw data does, 1 becomes white;
/// otherwise, unless it looks clipped, nothing comes near white, so that nothing counts as burnt.
LightCoding encode_light(Photo& photo, bool clips_at_1);

}  // namespace pixmoor
