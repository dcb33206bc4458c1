#pragma once

#include "stitch/sketch.h"

namespace pixmoor {

/// For each photo, the factors that make its overlaps as bright as its neighbours' in each channel. Waits.
std::vector<Gain> find_gains(Stream& stream, const Sketch& sketch);

}  // namespace pixmoor
