#pragma once

#include "camera/camera.h"
#include "stitch/matching/photo_features.h"
#include "video/capture/frame_set.h"

namespace pixmoor {

/// A view that follows a rig's slow turns and not its shake. It looks at no later frame, so it adds no delay.
class SmoothedView {
 public:
  /// The view is never more than so many radians from the rig.
  explicit SmoothedView(double largest_turn) : largest_turn_(largest_turn) {}

  /// `step` takes directions from the rig's frame to what that was `seconds` ago.
  void follow(const Matrix3& step, double seconds);
  /// From the rig's frame to the view's.
  const Matrix3& turn() const { return turn_; }

 private:
  double largest_turn_;
  Matrix3 turn_;
  Vector3 lag_;       // a running mean of the turn's rotation vector
  Vector3 velocity_;  // of the view, in radians a second
};

/// Measures how a rig turns as a whole from frame to frame, and steadies its view.
class Steadier {
 public:
  /// `masks` has one for each camera, which may be empty.
  Steadier(const Rig& rig, FrameSet frames, std::vector<Image> masks, double largest_turn);

  /// Follows the current frames of the inputs that are shown, and waits for the device to do so. Returns the
  /// rotation from the view's frame to the rig's.
  Matrix3 update(Stream& stream, const std::vector<bool>& shown, double time);

 private:
  std::optional<Vector3> ray_at(int input, Point pixel) const;

  std::vector<Camera> cameras_;
  std::vector<int> inputs_;
  FrameSet frames_;
  std::vector<Image> masks_;
  std::vector<PhotoFeatures> last_;
  double last_time_ = 0;
  SmoothedView view_;
};

}  // namespace pixmoor
