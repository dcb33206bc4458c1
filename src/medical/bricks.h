#pragma once

#include "medical/bricks.shared.h"
#include "medical/stack.h"

namespace pixmoor {

kernels::Bricks bricks_of(const kernels::Stack& stack);

/// The volume as levels, with packed rows.
DeviceArray make_levels(Stream& stream, const DeviceStack& volume, kernels::Scaling to_levels);

Buffer<std::uint32_t> range_bricks(Stream& stream, const DeviceStack& volume, const DeviceArray& levels);

/// For each brick, how many bricks away the nearest is that `transfer` shows anything of.
Buffer<int> find_clearances(Stream& stream, kernels::Bricks bricks, const Buffer<std::uint32_t>& ranges,
                            std::span<const kernels::float4> transfer, kernels::Scaling to_entries);

}  // namespace pixmoor
