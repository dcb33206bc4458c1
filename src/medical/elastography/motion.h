#pragma once

#include "medical/elastography/echoes.h"
#include "medical/elastography/motion.shared.h"

namespace pixmoor {

struct MotionField {
  kernels::MotionGrid grid;
  Buffer<kernels::Motion> nodes;
};

/// Coarse motion, axial and lateral, from the envelopes. It is good to about a sample and a line.
MotionField track_blocks(Stream& stream, const Echoes& before, const Echoes& after, int window, int search);

}  // namespace pixmoor
