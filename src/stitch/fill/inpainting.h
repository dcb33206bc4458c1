#pragma once

#include "runtime/memory/buffer.h"
#include "stitch/fill/holes.h"

namespace pixmoor {

/// Decides how each cell of the holes is made up. It only enqueues.
Buffer<kernels::FillCell> inpaint(Stream& stream, const Holes& holes);

}  // namespace pixmoor
