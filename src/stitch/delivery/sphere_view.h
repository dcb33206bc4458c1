#pragma once

#include "stitch/warp/framing.h"

namespace pixmoor {

/// Whether a part of the canvas is cut off, as by a crop that was drawn.
inline bool has_window(const Layout& layout, const StitchOptions& options) {
  return framing_of(layout, options).value_or(Framing()).window != Framing().window;
}

/// Makes the view equirectangular, for an output in which the user looks round. It keeps the angles, except
/// those with which a project's little planet looks at the ground.
inline void view_as_sphere(Layout& layout, StitchOptions& options) {
  options.projection = Projection::spherical;
  options.fov[1] = std::min(options.fov[1], 180.0);
  if (layout.framing && layout.framing->projection == Projection::stereographic)
    layout.framing->pitch = layout.framing->roll = 0;
}

}  // namespace pixmoor
