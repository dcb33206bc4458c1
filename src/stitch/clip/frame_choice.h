#pragma once

#include <span>

#include "stitch/clip/pan_tracker.h"

namespace pixmoor {

/// A measure from 0 to 1 that falls with blur in any direction. It depends little on contrast, but much on
/// the scene, so compare it only between frames that overlap.
double sharpness_of(const Raster<float>& luma);

struct FrameRecord {
  PanPosition position;
  double sharpness = 0;
};

/// The indices, in rising order, of sharp frames that cover the pan and overlap by half or more. Across a
/// blurred stretch the overlap may fall to a fifth.
std::vector<int> choose_frames(std::span<const FrameRecord> frames);

}  // namespace pixmoor
