#pragma once

#include <imgui.h>

#include "viewer/pictures.h"
#include "viewer/readings.h"

namespace pixmoor::viewer {

/// The four views in a rectangle of the window: what the mouse does in them, and what is written over them.
class Panes {
 public:
  /// Handles this frame's input. Returns the point under the cursor, if that is on a plane.
  std::optional<Vector3> interact(Scene& scene, ImVec2 corner, ImVec2 size);

  ImVec2 corner_of(const Scene& scene, int view) const;

 private:
  void press(Scene& scene, int view, ImVec2 at);
  void drag(Scene& scene, int view, ImVec2 at, ImVec2 by);

  ImVec2 corner_;
  bool is_turning_ = false;
  float wheel_ = 0;  // The fraction of a scroll step that a touchpad has accumulated.
};

/// Where a point shows in a view's pixels.
ImVec2 to_pixel(const Plane& view, Vector3 point);

/// The unit direction, in the view's pixels, of the line in which another plane intersects the view.
ImVec2 intersection_direction(const Plane& view, const Plane& other);

/// Draws the pictures, the crosshair, the marks and the letters.
void annotate(const Scene& scene, const Panes& panes, const Pictures& pictures, const Readings& readings);

}  // namespace pixmoor::viewer
