#pragma once

#include "medical/render/bricks.shared.h"
#include "medical/volume/stack.h"

namespace pixmoor {

kernels::Bricks bricks_of(const kernels::Stack& stack);

/// A volume quantised to 16-bit levels, and the packed minimum and maximum level of each brick.
struct Levels {
  /// The source of a GPU's 3D texture. It is empty on the CPU, which samples the voxels themselves.
  DeviceArray copy;
  Buffer<std::uint32_t> ranges;
};

Levels make_levels(Stream& stream, const DeviceStack& volume, kernels::Scaling to_levels);

/// The distance map: for each brick, the Chebyshev distance in bricks to the nearest one that `transfer`
/// makes visible, up to max_clearance.
Buffer<int> find_clearances(Stream& stream, kernels::Bricks bricks, const Buffer<std::uint32_t>& ranges,
                            std::span<const kernels::float4> transfer, kernels::Scaling to_entries);

/// The distance map, from 0 for each visible brick and max_clearance for the rest. It overwrites those.
Buffer<int> spread_clearances(Stream& stream, kernels::Bricks bricks, Buffer<int> clearances);

}  // namespace pixmoor
