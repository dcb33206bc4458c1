// Segments in 3D: first-hit ray casting of a volume of labels, with semi-transparent surfaces. Normals come
// from the smoothed indicator function of each label (Hoehne and Bernstein's grey-level gradient shading,
// "Shading 3D-images from CT using gray-level gradients", IEEE TMI, 1986).
#include "medical/segments/surfaces.h"

#include "base/fail.h"
#include "base/parallel.h"
#include "medical/render/bricks.h"
#include "medical/render/ray_cast.h"
#include "medical/segments/surfaces.launch.h"

namespace pixmoor {

Buffer<int> clearances_round(Stream& stream, const DeviceStack& labels, std::span<const Segment> segments,
                             std::span<const int> members) {
  const kernels::Bricks bricks = bricks_of(labels.stack);
  const std::vector<kernels::StackSlice>& table = labels.geometry.table;
  std::vector<int> marks(std::size_t{1} * bricks.across * bricks.down * bricks.deep, kernels::max_clearance);
  const auto margin = static_cast<float>(labels.geometry.drift + 1);
  for (const int member : members) {
    for (const auto& [slice, row, first, end] : segments[member].voxels) {
      const auto bricks_over = [margin](int low, int high, int count) {
        return std::pair(kernels::brick_along(static_cast<float>(low) - margin, count),
                         kernels::brick_along(static_cast<float>(high) + margin, count));
      };
      const auto [left, right] = bricks_over(first, end - 1, bricks.across);
      const auto [top, bottom] = bricks_over(row, row, bricks.down);
      const int back = kernels::brick_along(table[slice + 1].origin.z, bricks.deep);
      for (int z = kernels::brick_along(table[std::max(slice - 1, 0)].origin.z, bricks.deep); z <= back;
           ++z) {
        for (int y = top; y <= bottom; ++y)
          std::fill_n(&marks[(z * bricks.down + y) * bricks.across + left], right - left + 1, 0);
      }
    }
  }
  return spread_clearances(stream, bricks, {stream, marks});
}

void overlay_surfaces(Stream& stream, const DeviceStack& labels, const Buffer<int>& clearances,
                      const Palette& colours, const Plane& camera, const RayOptions& options, double opacity,
                      const DeviceArray& target, const DeviceArray& depths) {
  if (!(opacity >= 0 && opacity <= 1)) fail<InputError>("opacity must be from 0 to 1, not {}", opacity);
  kernels::Rays rays = rays_through(labels, camera, options, target, depths);
  std::ranges::copy(colours, rays.palette);
  // A sheet of one voxel has no gradient, and is drawn flat.
  rays.gradient_threshold = static_cast<float>(std::pow(0.3 / labels.geometry.finest_mm(), 2));
  // One surface stands for the near and the far side of its segment.
  const auto both_sides = static_cast<float>(opacity * (2 - opacity));
  if (!is_cpu(stream)) {
    constexpr double work_of_surface = 4000;
    launch_over(stream, camera.width, camera.height,
                kernels::DrawSurfaces{.jobs = Buffer<kernels::Rays>(stream, std::span(&rays, 1)),
                                      .table = labels.table,
                                      .labels = labels.voxels,
                                      .clearances = clearances,
                                      .depths = depths,
                                      .target = target,
                                      .stack = labels.stack,
                                      .opacity = both_sides,
                                      .work = 50 * most_steps(labels.geometry, rays) + 8 * work_of_surface});
    return;
  }
  const HostStack host(stream, labels);
  const Image picture = on_cpu(stream, target);
  const int* distances = clearances.on_cpu(stream).data();
  const float* volume_depths = rays.depth_pitch > 0 ? on_cpu(stream, depths).row<float>(0) : nullptr;
  parallel_for(picture.height(), [&](int y) {
    auto* pixels = picture.row<std::uint32_t>(y);
    for (int x = 0; x < picture.width(); ++x) {
      pixels[x] = kernels::with_surfaces(&rays, host.table, host.stack, host.voxels.row(0), distances,
                                         volume_depths, both_sides, x, y, pixels[x]);
    }
  });
}

}  // namespace pixmoor
