// A scene with depth: a round room with painted lines and standing posts, seen by a camera that moves.
#pragma once

#include "synthetic/scene.h"

namespace pixmoor::testing {

struct Room {
  static constexpr double radius = 7;
  static constexpr double floor = 1.6;  ///< y points down.
  static constexpr double ceiling = -3;
  static constexpr double post_radius = 0.09;

  /// Where a ray ends.
  Vector3 hit(Vector3 origin, Vector3 ray) const;
  /// Grey, but for red lines that run round the room and for magenta posts.
  Vector3 colour_at(Vector3 point) const;
  Image view(const Camera& camera, Vector3 position) const;

  std::vector<Point> posts{};  ///< Each one's x and z. They reach from the floor to the height of the camera.
};

/// Where a camera is that turns on an arm of that length.
inline Vector3 on_arm(const Camera& camera, double arm) { return camera.axis() * arm; }

}  // namespace pixmoor::testing
