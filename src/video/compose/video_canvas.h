#pragma once

#include "pixmoor/video.h"
#include "stitch/warp/canvas.h"

namespace pixmoor {

/// The view that a video shows of its rig.
struct VideoCanvas {
  Canvas canvas;
  bool is_covered = false;  ///< Some camera sees each pixel.
  double largest_turn = 0;  ///< The radians by which steadying may turn the view.
  int turn_reach = 0;       ///< The most pixels that such a turn moves anything.

  std::optional<SphereCoverage> sphere() const;
};

/// Whether the options can be met only by a rig of cameras that turn about one spot.
bool needs_rotation(const VideoOptions& options);

/// `masks` has one for each camera, which may be empty. Sides that the options do not fix are even, as 4:2:0
/// encoders require.
VideoCanvas plan_video_canvas(const Rig& rig, std::span<const Image> masks, const VideoOptions& options);

}  // namespace pixmoor
