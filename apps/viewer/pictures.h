#pragma once

#include "viewer/scene.h"
#include "window/picture_route.h"

namespace pixmoor::viewer {

/// Renders the views that have changed on the compute stream's device, and makes the results available to the
/// device that draws the window.
class Pictures {
 public:
  Pictures(const Stream& compute_stream, const Stream& display_stream);

  /// `is_moving` lets a slow device draw the volume coarsely.
  void update(Scene& scene, bool is_moving);
  /// Drops all cached pictures. Call it when the voxels have changed.
  void invalidate();

  window::PictureRoute route;
  std::array<DeviceArray, view_count> shown;  ///< Empty for a view that is hidden.
  std::string volume_problem;
  double planes_host_ms = 0;
  double volume_host_ms = 0;

 private:
  void update_planes(Scene& scene);
  void update_volume(const Scene& scene, bool is_moving);

  Stream compute_stream_;
  window::SharedPicture planes_;
  window::SharedPicture volume_;
  std::map<int, std::pair<RayCaster, TransferFunction>> casters_;
  // These cache keys hold the inputs from which the pictures were last made.
  std::optional<std::tuple<int, std::vector<Plane>, DisplayOptions, OverlaySettings>> planes_key_;
  std::optional<std::tuple<int, Plane, RayOptions, TransferFunction, OverlaySettings>> volume_key_;
  int coarseness_ = 1;
};

}  // namespace pixmoor::viewer
