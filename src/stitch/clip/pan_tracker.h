#pragma once

#include <vector>

#include "base/linear_algebra.h"
#include "pixmoor/project.h"

namespace pixmoor {

/// Where a frame looks, in widths and heights of a frame from the first of its shot.
struct PanPosition {
  static constexpr int blank = -1;  ///< The shot of frames that show nothing to follow.

  int shot = 0;  ///< It rises after a cut, or wherever else the picture cannot be followed.
  Point at;
};

/// Follows a panning camera to within a few percent of a frame. It remembers a small picture of each place
/// that it has seen, so that it does not drift in a pause or in a pan that goes back and forth.
class PanTracker {
 public:
  /// Takes the next frame. All are of one size, and have levels from 0 to 255.
  PanPosition track(const Raster<float>& luma);

 private:
  struct Keyframe {
    Raster<std::int16_t> texture;
    PanPosition position;  // in the texture's pixels
  };

  bool follow(Keyframe& frame);
  bool resume_earlier_shot(Keyframe& frame) const;

  std::vector<Keyframe> keyframes_;
  std::vector<Keyframe> last_of_shots_;  // of the few latest shots, with the previous frame last
  Point velocity_;
  int shot_count_ = 0;
};

}  // namespace pixmoor
