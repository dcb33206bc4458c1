#pragma once

#include "stitch/composition.h"

namespace pixmoor {

/// That of the earliest photo, with what it lacks from the others; and GPano XMP for a spherical panorama.
Metadata metadata_of(const Composition& plan, const PhotoStore& store);

}  // namespace pixmoor
