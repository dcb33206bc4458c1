#pragma once

#include "stitch/warp/framing.h"

namespace pixmoor {

/// Makes the view equirectangular, for an output in which the user looks round. It keeps the angles, except
/// those with which a project's little planet looks at the ground.
inline void view_as_sphere(Layout& layout, StitchOptions& options) {
  options.projection = Projection::spherical;
  options.fov[1] = std::min(options.fov[1], 180.0);
  if (layout.framing && layout.framing->projection == Projection::stereographic)
    layout.framing->pitch = layout.framing->roll = 0;
}

}  // namespace pixmoor
