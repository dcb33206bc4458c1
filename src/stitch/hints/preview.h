#pragma once

#include <optional>

#include "camera/camera.h"

namespace pixmoor {

/// The small grey picture of a view, together with its camera.
class Preview {
 public:
  /// `grey` shows the camera's whole frame, as in ViewHints. It may be empty.
  Preview(const Camera& camera, Raster<std::uint8_t> grey);

  const Camera& camera() const { return camera_; }
  /// It is 0 where the photo is hidden, and outside a round image or close to its rim.
  const Raster<std::uint8_t>& grey() const { return grey_; }

  /// The unit ray through a point of the preview, in the panorama's frame.
  Vector3 ray(Point at) const;
  /// The same for many points, which is quicker.
  std::vector<Vector3> rays(std::vector<Point> points) const;
  /// The level of the nearest pixel in a direction, or nothing if the preview does not show it.
  std::optional<int> level_towards(Vector3 direction) const;
  /// False only if the two views have nothing in common.
  bool may_overlap(const Preview& other) const;
  /// The angle from the optical axis to a corner of the frame.
  double half_view() const { return half_view_; }

 private:
  void hide_rim();

  Camera camera_;
  Raster<std::uint8_t> grey_;
  Point pixel_size_;  // in the photo's pixels
  double half_view_;
};

}  // namespace pixmoor
