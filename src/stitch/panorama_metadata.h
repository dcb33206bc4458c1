#pragma once

#include "stitch/composition.h"

namespace pixmoor {

/// The panorama's metadata: that of the earliest photo, colour photos first, with missing fields taken from
/// the others. A spherical panorama also gets GPano XMP. Only with `keep_location` does it get a position or
/// a heading.
Metadata metadata_of(const Composition& plan, const PhotoStore& store, const StitchOptions& options);

/// Warns if the layout's photos have a location that the panorama does not get. Returns whether it did.
bool warn_of_location_left_out(const Layout& layout, const PhotoStore& store, const StitchOptions& options);

}  // namespace pixmoor
