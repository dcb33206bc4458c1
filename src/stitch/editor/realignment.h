// Moves a layout's cameras after its control points have changed, without moving the panorama as a whole.
#pragma once

#include "pixmoor/stitch.h"

namespace pixmoor {

/// The smallest rotation that takes one direction to another, after a turn about the vertical.
Matrix3 rotation_between(Vector3 from, Vector3 to);

/// Appends a photo, placed so that its pixel meets one of the photo `beside`, and held as that one was. It
/// takes the lens of a placed photo that seems to have the same.
void place_beside(Layout& layout, PlacedPhoto photo, Vector2 pixel, int beside, Vector2 beside_pixel);

/// Optimises the photos that control points connect with `photo`. If they fit no model, it warns and changes
/// nothing.
void realign(Layout& layout, int photo, const StitchOptions& options);

}  // namespace pixmoor
