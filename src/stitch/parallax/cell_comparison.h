#pragma once

#include "pixmoor/flow.h"
#include "runtime/memory/buffer.h"
#include "stitch/parallax/cell_comparison.shared.h"

namespace pixmoor {

/// Compares the pair's pictures cell by cell. They are RGBA of u8 with packed rows, and their sides are
/// multiples of a cell's. The flow may be absent.
void compare_cells(Stream& stream, const FlowPair& pair, const Flow& flow,
                   const Buffer<kernels::ComparedCell>& cells);

/// The same arguments in host memory.
struct HostComparison {
  Image first;
  Image second;
  Image vectors;
  Image confidence;
  kernels::ComparedCell* cells;
};
void compare_cells_cpu(const HostComparison& comparison);

}  // namespace pixmoor
