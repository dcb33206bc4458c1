#pragma once

#include "medical/render/ray_cast.shared.h"
#include "medical/volume/stack.h"
#include "pixmoor/volume_views.h"

namespace pixmoor {

/// Checks the arguments of a picture of rays, and returns all of its job that does not depend on the voxels'
/// values.
kernels::Rays rays_through(const DeviceStack& volume, Plane camera, const RayOptions& options,
                           const DeviceArray& target, const DeviceArray& depths);

/// The samples that the longest ray takes if it can skip nothing.
double most_steps(const StackGeometry& geometry, const kernels::Rays& rays);

}  // namespace pixmoor

namespace pixmoor::volumes {

/// The inputs of one ray-cast picture on the CPU back end.
struct HostRays {
  kernels::Rays rays;
  HostStack volume;
  kernels::Scaling to_levels;
  const kernels::float4* transfer;
  const std::uint32_t* ranges;
  const int* clearances;
  float least_level;  ///< Every level below this one is fully transparent.
};

void cast_rays_cpu(const HostRays& job, const Image& target, const Image& depths);

}  // namespace pixmoor::volumes
