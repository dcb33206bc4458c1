#pragma once

#include "stitch/composition.h"

namespace pixmoor {

/// The panorama's metadata: that of the earliest photo, colour photos first, with missing fields taken from
/// the others. A spherical panorama also gets GPano XMP.
Metadata metadata_of(const Composition& plan, const PhotoStore& store, const StitchOptions& options);

}  // namespace pixmoor
