#pragma once

#include "pixmoor/project.h"
#include "stitch/photo_store.h"

namespace pixmoor {

/// The photo's thumbnail must be finished.
ViewHints hints_of(const ImageInfo& photo);

}  // namespace pixmoor
