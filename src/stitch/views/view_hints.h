#pragma once

#include "pixmoor/project.h"
#include "stitch/photo_store.h"

namespace pixmoor {

/// The photo's thumbnail must be finished.
ViewHints hints_of(const ImageInfo& photo);

/// Gives larger previews to the two round views that make a whole sphere. Only their lines can level it, and
/// in a thumbnail of 180 degrees those are too short. It synchronises the stream if there are such views.
void enlarge_sphere_previews(Stream& stream, PhotoStore& store, MatchGraph& graph);

}  // namespace pixmoor
