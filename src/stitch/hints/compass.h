// Finds north in a panorama, from the headings that its photos recorded.
#pragma once

#include <span>

#include "base/linear_algebra.h"
#include "pixmoor/image_file.h"

namespace pixmoor {

struct CompassReading {
  Matrix3 pose;  ///< Of the photo's camera, in a level frame whose y axis points down.
  std::optional<Location> location;
  std::optional<std::array<double, 3>> gimbal_degrees;
};

struct Compass {
  /// The heading of a direction of that frame in degrees, or nothing if it points straight up or down.
  std::optional<double> heading_of(Vector3 direction) const;

  double north = 0;  ///< Its longitude in the frame, in radians.
  bool is_magnetic = false;
};

/// Nothing unless most of the readings agree.
std::optional<Compass> find_north(std::span<const CompassReading> readings);

}  // namespace pixmoor
