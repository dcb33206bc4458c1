#pragma once

#include "stitch/seams.shared.h"
#include "stitch/sketch.h"
#include "stitch/warp.h"

namespace pixmoor {

/// Enqueues the choice of a photo for each cell of the sketch.
Ownership find_seams(Stream& stream, const Sketch& sketch, std::span<const Camera> cameras);

void find_seams_cpu(const std::uint32_t* pixels, const Sketch& sketch, std::span<const kernels::Seam> seams,
                    std::span<int> owners);

}  // namespace pixmoor
