#pragma once

#include "medical/volume/roi.shared.h"
#include "medical/volume/stack.h"

namespace pixmoor {

/// The voxels of a region, or of the whole volume, in the order in which they are stored. They are found on
/// the host, in double precision, so that every back end counts the same ones.
std::vector<kernels::VoxelRun> runs_of(const VolumeLayout& layout, const std::optional<Roi>& roi);

Statistics statistics_of_runs(Stream& stream, const DeviceStack& volume,
                              std::span<const kernels::VoxelRun> runs);

}  // namespace pixmoor
