// The range over which a histogram or a display spreads a volume's values.
#pragma once

#include <algorithm>
#include <cmath>

#include "pixmoor/volume.h"

namespace pixmoor {

/// From the least value to the greatest. It is widened if they are equal, since callers divide by its width.
inline ValueRange range_of(const Statistics& found) {
  return {found.min, found.max > found.min ? found.max : found.min + std::max(1.0, std::abs(found.min))};
}

}  // namespace pixmoor
