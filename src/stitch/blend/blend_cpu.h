// The steps of multi-band blending (see blend.h) on the CPU. Filters repeat the edge of the patch that they
// read.
#pragma once

#include "stitch/blend/blend.h"

namespace pixmoor {

/// REDUCE of a layer's pixels into its coarse patch, which may be any part of the coarser level. It runs on
/// this thread, as do the next two.
void reduce_cpu(const std::uint32_t* fine, ElementType type, const kernels::LayerLevel& layer,
                kernels::float4* coarse);
void reduce_cpu(const kernels::float4* fine, const kernels::LayerLevel& layer, kernels::float4* coarse);
/// EXPAND of a coarse patch into the fine one.
void expand_cpu(const kernels::float4* coarse, const kernels::LayerLevel& layer, kernels::float4* fine);

/// From the layers' pixels at the first of these levels, finds the blend at that level.
void blend_levels_cpu(Stream& stream, std::span<const BlendLevel> levels);

}  // namespace pixmoor
