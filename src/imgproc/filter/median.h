#pragma once

#include "pixmoor/image.h"

namespace pixmoor {

/// `side` is odd, and from 3 to 99.
void median_cpu(const Image& source, int side, const Image& target);

}  // namespace pixmoor
