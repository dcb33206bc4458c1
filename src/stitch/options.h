#pragma once

#include "pixmoor/stitch.h"

namespace pixmoor {

/// Throws InputError for options that are out of range or contradict each other.
void require_valid(const StitchOptions& options);

}  // namespace pixmoor
