#pragma once

#include "stitch/sketch.h"

namespace pixmoor {

/// For each cell of the grid, the photo that shows it, or -1.
std::vector<int> find_seams(const Sketch& sketch);

}  // namespace pixmoor
