// Dense optical flow: for each pixel of one picture, where it is in another.
#pragma once

#include <span>
#include <vector>

#include "pixmoor/homography.h"

namespace pixmoor {

/// Two pictures of one size: grey, RGB or RGBA, of u8, u16 or f32. They may differ in exposure.
struct FlowPair {
  DeviceArray from;
  DeviceArray to;
  /// Optional, of u8. A pixel is hidden where its mask or its alpha is 0.
  DeviceArray from_mask{};
  DeviceArray to_mask{};
  /// Optional. Their shifts are tried nearby, which finds small things that move far. Wrong ones do no harm.
  std::vector<Correspondence> matches{};
};

struct FlowOptions {
  /// The pictures are halved this many times, from 0 to 4. Each takes a quarter of the time, and loses
  /// detail.
  int finest_level = 1;
  /// The weight of a smooth result against a close fit. With 0, no variational refinement is done.
  double smoothness = 4;
  /// Also follows the flow back, which takes twice as long, and lowers the confidence where it ends
  /// elsewhere.
  bool checks_backward = false;
};

/// Both have the pictures' size.
struct Flow {
  /// Two f32: the pixel (x, y) of `from` is at (x, y) plus this in `to`. Hidden pixels follow their
  /// surroundings.
  DeviceArray vectors;
  /// One f32, from 0 to 1. It is low where the pictures disagree, are blank or are hidden.
  DeviceArray confidence;
};

/// Only enqueues. A pair's result does not depend on the others in its batch.
PIXMOOR_API std::vector<Flow> optical_flow(Stream& stream, std::span<const FlowPair> pairs,
                                           const FlowOptions& options = {});
PIXMOOR_API Flow optical_flow(Stream& stream, const FlowPair& pair, const FlowOptions& options = {});

}  // namespace pixmoor
