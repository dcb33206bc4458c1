#pragma once

#include "base/fail.h"
#include "pixmoor/measurements.h"

namespace pixmoor {

/// Throws InputError unless the mark has the points that its kind needs, on a proper plane.
void require_valid(const Mark& mark);

}  // namespace pixmoor
