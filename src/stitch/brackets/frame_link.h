// What relates two neighbouring exposures of a bracket: where each point has moved, and how its values
// differ.
#pragma once

#include <optional>

#include "base/linear_algebra.h"
#include "pixmoor/device_array.h"
#include "pixmoor/project.h"

namespace pixmoor {

/// Red, green and blue, from 0 to 1.
using Values = std::array<float, 3>;

/// A copy of grey or RGB, whose white has that value, that is small enough for link_frames(). It waits.
Raster<Values> fetch_frame(Stream& stream, const DeviceArray& pixels, double white);

struct FrameLink {
  /// Where a place of the brighter frame is in the darker. Places are fractions of the sides.
  Point to_darker(Point place) const;
  Point to_brighter(Point place) const;

  /// The coefficients of a cubic polynomial that gives the offset. It follows a turn of any lens, a change of
  /// focus and a rolling shutter.
  std::array<Point, 10> motion{};
  /// Over the brighter frame: 0 round anything that has moved in the scene, and 1 far from it. It may be
  /// empty.
  Raster<float> stillness;
  /// Smooth places that both frames show, the darker's values first.
  std::vector<std::pair<Values, Values>> samples;
};

/// Returns nothing if the frames prove not to show one view. It waits.
std::optional<FrameLink> link_frames(Stream& stream, const Raster<Values>& darker,
                                     const Raster<Values>& brighter);

}  // namespace pixmoor
