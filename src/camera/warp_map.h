// The warp map, which takes a direction to a place in a photo: a camera, and then an optional displacement
// grid. Bounds, seams, crop and render all go through it, for photos and for video.
// stitch/warp/device_map.shared.h is its form on the device.
#pragma once

#include <span>

#include "camera/camera.h"

namespace pixmoor {

/// The offsets of the warps that are found, and of those in a project, are whole multiples of one over this.
inline constexpr double warp_steps = 32;

struct WarpMap {
  Camera camera;
  DisplacementGrid displacement{};

  bool is_displaced() const { return !displacement.cells.empty(); }

  /// Where the photo is read for a ray of the camera's frame, unless the lens cannot reach it.
  std::optional<Point> project_local(Vector3 ray) const {
    const std::optional<Point> pixel = camera.project_local(ray);
    return pixel && is_displaced() ? displaced(*pixel) : pixel;
  }
  std::optional<Point> project(Vector3 direction) const {
    return project_local(camera.inverse_pose() * direction);
  }
  bool sees(Vector3 direction) const {
    const std::optional<Point> pixel = project(direction);
    return pixel && camera.contains(*pixel);
  }

  /// The inverse: the direction in which a pixel of the photo is shown.
  Vector3 ray(Point pixel) const;

  /// Adds the grid's offset at a point.
  Point displaced(Point pixel) const;
};

/// A grid's offset at a point of the camera's photo; 0 if the grid is empty.
Point offset_at(const DisplacementGrid& grid, const Camera& camera, Point pixel);

/// The maps, of which those without a displacement take one from `warps`. There may be no warps.
std::vector<WarpMap> with_warps(std::span<const WarpMap> maps, std::span<const DisplacementGrid> warps);

}  // namespace pixmoor
