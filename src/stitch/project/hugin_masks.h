// Converts between a photo's masks and Hugin's, which are polygons filled by the nonzero winding rule, in no
// order, and a crop. All are in the pixels of the photo that `camera` describes.
#pragma once

#include <span>

#include "camera/camera.h"
#include "stitch/rect.h"

namespace pixmoor {

/// Masks that hold what one of Hugin's does.
std::vector<PhotoMask> from_hugin_polygon(const PhotoMask& polygon, const Camera& camera);

/// Polygons for Hugin that hold what the masks do. A plain polygon keeps its corners; strokes, and masks that
/// overrule others, are traced.
std::vector<PhotoMask> hugin_polygons_of(std::span<const PhotoMask> masks, const Camera& camera);

/// Masks that remove all but a part of the photo.
PhotoMask mask_outside(const Rect& crop, const Camera& camera);
PhotoMask mask_outside(Point centre, double radius, const Camera& camera);

/// The rectangle for which mask_outside() gives this mask, if there is one.
std::optional<Rect> crop_of(const PhotoMask& mask, const Camera& camera);

}  // namespace pixmoor
