#pragma once

#include "pixmoor/video.h"

namespace pixmoor {

struct RigCalibration {
  Rig rig;
  /// Set if two cameras moved against each other between the moments: the pair that moved most, and how far.
  struct Movement {
    int a;
    int b;
    double pixels;
  };
  std::optional<Movement> movement{};
};

/// As calibrate(). `lenses` is empty, or has each camera's intrinsics, which are then held fixed.
RigCalibration calibrate_rig(Stream& stream, std::span<const std::vector<Frame>> moments,
                             const CalibrationOptions& options, std::span<const PlacedPhoto> lenses);

}  // namespace pixmoor
