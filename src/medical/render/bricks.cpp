// Builds the min-max bricks and the distance map for empty-space skipping, which bricks.shared.h describes.
#include "medical/render/bricks.h"

#include "base/parallel.h"
#include "medical/render/bricks.launch.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

template <class T, class Value>
void fill_on_cpu(std::span<T> bricks, const Value& value) {
  parallel_strips(static_cast<int>(bricks.size()), 512, [&](int begin, int end) {
    for (int brick = begin; brick < end; ++brick) bricks[brick] = value(brick);
  });
}

template <class T>
std::uint32_t range_on_cpu(const HostStack& volume, kernels::Scaling to_levels,
                           const kernels::VoxelBox& box) {
  using kernels::luma;
  const kernels::Stack stack = volume.stack;
  int low = 65535;
  int high = 0;
  for (int k = box.first; k <= box.last; ++k) {
    float least = INFINITY;
    float most = -INFINITY;
    for (int y = box.top; y <= box.bottom; ++y) {
      const T* voxels = volume.voxels.row<T>(k * stack.rows + y);
      for (int x = box.left; x <= box.right; ++x) {
        const float stored = GREY_AT(voxels, stack, x * stack.channels);
        if (!kernels::is_measured(stack, stored)) {
          low = 0;
          continue;
        }
        least = std::min(least, stored);
        most = std::max(most, stored);
      }
    }
    for (const float stored : {least, most}) {
      const int level = kernels::level_of_voxel(stack, volume.table[k], to_levels, stored);
      low = std::min(low, level);
      high = std::max(high, level);
    }
  }
  return low | static_cast<std::uint32_t>(high) << 16;
}

}  // namespace

kernels::Bricks bricks_of(const kernels::Stack& stack) {
  return {divide_up(stack.columns, kernels::brick_side), divide_up(stack.rows, kernels::brick_side),
          divide_up(stack.slices, kernels::brick_side)};
}

Levels make_levels(Stream& stream, const DeviceStack& volume, kernels::Scaling to_levels) {
  const kernels::Stack& stack = volume.stack;
  const kernels::Bricks bricks = bricks_of(stack);
  const int count = bricks.across * bricks.down * bricks.deep;
  // A drift that is too small for a texture's interpolation weights to resolve is rounded down to none.
  const int drift = static_cast<int>(std::ceil(std::min(volume.geometry.drift, 65536.0) - 1e-3));
  const Buffer<std::uint32_t> ranges(stream, count);
  if (is_cpu(stream)) {
    const HostStack host(stream, volume);
    const auto range =
        with_element_type(host.voxels.shape().type, []<class T>(T) { return &range_on_cpu<T>; });
    fill_on_cpu(ranges.on_cpu(stream), [&](int brick) {
      return range(host, to_levels, kernels::box_of_brick(host.table, stack, bricks, drift, brick));
    });
    return {{}, ranges};
  }
  const DeviceArray levels(stream, {volume.voxels.width(), volume.voxels.height(), 1, ElementType::u16});
  launch(stream, linear_grid(levels.height()),
         kernels::MakeLevels{.voxel = volume.voxels.shape().type,
                             .voxels = volume.voxels,
                             .table = volume.table,
                             .levels = levels,
                             .stack = stack,
                             .to_levels = to_levels});
  launch_along(stream, count,
               kernels::RangeBricks{.levels = levels,
                                    .table = volume.table,
                                    .ranges = ranges,
                                    .stack = stack,
                                    .bricks = bricks,
                                    .drift = drift,
                                    .count = count,
                                    .work = 5.0 * (kernels::brick_side + 2) *
                                            std::min(kernels::brick_side + 1 + 2 * drift, stack.columns) *
                                            std::min(kernels::brick_side + 1 + 2 * drift, stack.rows)});
  return {levels, ranges};
}

Buffer<int> find_clearances(Stream& stream, kernels::Bricks bricks, const Buffer<std::uint32_t>& ranges,
                            std::span<const kernels::float4> transfer, kernels::Scaling to_entries) {
  std::vector<int> visible_prefix{0};
  for (const kernels::float4& entry : transfer)
    visible_prefix.push_back(visible_prefix.back() + (entry.w > 0 ? 1 : 0));
  const int count = static_cast<int>(ranges.size());
  Buffer<int> clearances(stream, count);
  if (is_cpu(stream)) {
    fill_on_cpu(clearances.on_cpu(stream), [&, range = ranges.on_cpu(stream)](int brick) {
      return kernels::initial_clearance(visible_prefix.data(), to_entries, range[brick]);
    });
  } else {
    launch_along(stream, count,
                 kernels::MarkBricks{.ranges = ranges,
                                     .visible_prefix = Buffer<int>(stream, visible_prefix),
                                     .clearances = clearances,
                                     .to_entries = to_entries,
                                     .count = count});
  }
  return spread_clearances(stream, bricks, clearances);
}

Buffer<int> spread_clearances(Stream& stream, kernels::Bricks bricks, Buffer<int> clearances) {
  const int count = static_cast<int>(clearances.size());
  Buffer<int> spread(stream, count);
  int stride = 1;
  for (const int side : {bricks.across, bricks.down, bricks.deep}) {
    if (is_cpu(stream)) {
      fill_on_cpu(spread.on_cpu(stream), [&, before = clearances.on_cpu(stream).data()](int brick) {
        return kernels::distance_transform_pass(before, stride, side, brick);
      });
    } else {
      launch_along(
          stream, count,
          kernels::SpreadBricks{
              .before = clearances, .after = spread, .stride = stride, .side = side, .count = count});
    }
    std::swap(clearances, spread);
    stride *= side;
  }
  return clearances;
}

}  // namespace pixmoor
