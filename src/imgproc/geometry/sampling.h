// The steps that resizing shares with remapping. They are defined in remap.cpp.
#pragma once

#include "imgproc/geometry/sampling.shared.h"
#include "pixmoor/imgproc.h"

namespace pixmoor {

/// Checks the arguments, and returns `target`, or a new array for `count` pictures of that size if there is
/// none.
DeviceArray sized_target(Stream& stream, const DeviceArray& source, const DeviceArray& map, Size size,
                         const DeviceArray& target, int count = 1);

/// Fills and returns `target`, interpolating `source` at the coordinates that `mapping` gives for each
/// pixel. Both hold `count` pictures.
DeviceArray sample_image(Stream& stream, const DeviceArray& source, const DeviceArray& map,
                         const kernels::SourceMapping& mapping, const Sampling& sampling, DeviceArray target,
                         int count = 1);

}  // namespace pixmoor
