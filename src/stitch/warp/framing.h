// From a layout's framing and the caller's options to the part of a canvas that is rendered.
#pragma once

#include "stitch/warp/canvas.h"

namespace pixmoor {

/// From the view's frame to the panorama's, and the angles of such a rotation.
Matrix3 orientation_of(const Framing& framing);
void set_orientation(Framing& framing, const Matrix3& orientation);

/// Throws InputError.
void require_valid(const Framing& framing);

/// Whether the options can be met only by a camera that turns.
bool needs_rotation(const StitchOptions& options);

/// The layout's framing with the options laid over it, or nothing if neither sets the view.
std::optional<Framing> framing_of(const Layout& layout, const StitchOptions& options);

/// The cameras of the photos that are shown. Throws InputError if there is none.
std::vector<Camera> shown_cameras(const Layout& layout);

struct OutputFrame {
  Canvas canvas;
  Rect window;  ///< The part of the canvas that is kept, before `crop`.
  bool crop = false;
  bool fill = false;
};

OutputFrame plan_frame(std::span<const Camera> cameras, const std::optional<Framing>& framing,
                       const StitchOptions& options);
inline OutputFrame plan_frame(const Layout& layout, const StitchOptions& options) {
  return plan_frame(shown_cameras(layout), framing_of(layout, options), options);
}

}  // namespace pixmoor
