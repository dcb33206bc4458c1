#pragma once

#include "pixmoor/project.h"
#include "stitch/photo_store.h"

namespace pixmoor {

/// The photo's thumbnail must be finished.
ViewHints hints_of(const ImageInfo& photo);

/// A thumbnail of a picture with discs of that radius, in which their lines are long enough to level by. It
/// waits.
Image fetch_sphere_thumbnail(Stream& stream, const DeviceArray& pixels, double circle_radius);
/// Makes the preview anew from 8-bit RGB, if that is larger. What it hides stays hidden.
void enlarge_preview(ViewHints& hints, const Image& larger);

/// Gives larger previews to the two round views that make a whole sphere. Only their lines can level it, and
/// in a thumbnail of 180 degrees those are too short. It synchronises the stream if there are such views.
void enlarge_sphere_previews(Stream& stream, PhotoStore& store, MatchGraph& graph);

}  // namespace pixmoor
