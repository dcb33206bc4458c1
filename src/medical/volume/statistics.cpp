// Statistics and histograms of the stored voxels in a region, without interpolation or padding. Partial means
// and variances are merged by the pairwise update of Chan, Golub and LeVeque ("Updating formulae and a
// pairwise algorithm for computing sample variances", 1979).
#include <mutex>

#include "base/fail.h"
#include "base/parallel.h"
#include "medical/volume/roi.h"
#include "medical/volume/statistics.launch.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

using Runs = std::span<const kernels::VoxelRun>;

/// Calls `visit(value, slice)` for each measured voxel.
template <class Visit>
void for_each_value(const HostStack& volume, Runs runs, const Visit& visit) {
  const kernels::Stack stack = volume.stack;
  with_element_type(volume.voxels.shape().type, [&]<class T>(T) {
    using kernels::luma;
    for (const auto& [row, first, end] : runs) {
      const kernels::StackSlice slice = volume.table[row / stack.rows];
      const T* voxels = volume.voxels.row<T>(row);
      for (int x = first; x < end; ++x) {
        const float stored = GREY_AT(voxels, stack, x * stack.channels);
        if (kernels::is_measured(stack, stored)) visit(stored * slice.slope + slice.intercept, slice);
      }
    }
  });
}

kernels::Moments measure_cpu(const HostStack& volume, Runs runs) {
  // The sums are of differences from the first value, so that a large mean costs no precision.
  double first = 0;
  double sum = 0;
  double squares = 0;
  double depth = 0;
  int count = 0;
  float low = INFINITY;
  float high = -INFINITY;
  for_each_value(volume, runs, [&](float value, const kernels::StackSlice& slice) {
    if (count++ == 0) first = value;
    sum += value - first;
    squares += (value - first) * (value - first);
    depth += slice.thickness;
    low = std::min(low, value);
    high = std::max(high, value);
  });
  if (count == 0) return {};
  return {static_cast<float>(count),
          static_cast<float>(first + sum / count),
          static_cast<float>(squares - sum * sum / count),
          low,
          high,
          static_cast<float>(depth)};
}

std::vector<kernels::Moments> measure(Stream& stream, const DeviceStack& volume, Runs runs) {
  const int count = static_cast<int>(runs.size());
  const int groups = divide_up(count, kernels::runs_per_group);
  if (is_cpu(stream)) {
    const HostStack host(stream, volume);
    std::vector<kernels::Moments> parts(groups);
    parallel_strips(count, kernels::runs_per_group, [&](int begin, int end) {
      parts[begin / kernels::runs_per_group] = measure_cpu(host, runs.subspan(begin, end - begin));
    });
    return parts;
  }
  const Buffer<kernels::Moments> parts(stream, groups);
  launch(stream, linear_grid(groups),
         kernels::MeasureRuns{.voxel = volume.voxels.shape().type,
                              .voxels = volume.voxels,
                              .table = volume.table,
                              .runs = Buffer<kernels::VoxelRun>(stream, runs),
                              .results = parts,
                              .stack = volume.stack,
                              .run_count = count});
  return parts.read(stream);
}

std::vector<std::uint64_t> count_cpu(const HostStack& volume, Runs runs, kernels::Bins bins) {
  std::vector<std::uint64_t> counts(bins.count);
  std::mutex mutex;
  parallel_strips(static_cast<int>(runs.size()), 1024, [&](int begin, int end) {
    std::vector<std::uint32_t> own(bins.count + 1);
    for_each_value(volume, runs.subspan(begin, end - begin),
                   [&](float value, const auto&) { ++own[kernels::bin_of(bins, value) + 1]; });
    const std::scoped_lock lock(mutex);
    for (int bin = 0; bin < bins.count; ++bin) counts[bin] += own[bin + 1];
  });
  return counts;
}

}  // namespace

Statistics statistics_of_runs(Stream& stream, const DeviceStack& volume, Runs runs) {
  const VolumeLayout& layout = volume.geometry.layout;
  Statistics all;
  double squares = 0;
  for (const kernels::Moments& part : measure(stream, volume, runs)) {
    if (part.count == 0) continue;
    const auto before = static_cast<double>(all.count);
    all.min = before == 0 ? part.low : std::min<double>(all.min, part.low);
    all.max = before == 0 ? part.high : std::max<double>(all.max, part.high);
    const double difference = part.mean - all.mean;
    const double shift = difference * part.count / (before + part.count);
    all.mean += shift;
    squares += part.squares + difference * shift * before;
    all.count += static_cast<std::uint64_t>(part.count);
    all.volume_mm3 += part.depth * length(cross(layout.column_step, layout.row_step));
  }
  if (all.count > 0) all.deviation = std::sqrt(std::max(squares, 0.0) / static_cast<double>(all.count));
  return all;
}

Statistics statistics(Stream& stream, const Volume& volume, const std::optional<Roi>& roi) {
  const auto snapshot = stack_of(volume);
  return statistics_of_runs(stream, *snapshot, runs_of(snapshot->geometry.layout, roi));
}

std::vector<std::uint64_t> histogram(Stream& stream, const Volume& volume, ValueRange range, int bins,
                                     const std::optional<Roi>& roi) {
  if (bins < 1 || bins > kernels::max_bins) {
    fail<InputError>("bins must be from 1 to {}, not {}", kernels::max_bins, bins);
  }
  const kernels::Bins spread{bins, static_cast<float>(range.low), static_cast<float>(range.high),
                             static_cast<float>(bins / (range.high - range.low))};
  if (!(spread.scale > 0) || !std::isfinite(spread.scale + spread.high - spread.low)) {
    fail<InputError>("a histogram's range must rise, not go from {} to {}", range.low, range.high);
  }
  const auto snapshot = stack_of(volume);
  const std::vector<kernels::VoxelRun> runs = runs_of(snapshot->geometry.layout, roi);
  if (is_cpu(stream)) return count_cpu(HostStack(stream, *snapshot), runs, spread);
  const int run_count = static_cast<int>(runs.size());
  const Buffer<std::uint32_t> counts(stream, bins);
  counts.clear(stream);
  launch(stream, linear_grid(divide_up(run_count, kernels::runs_per_group)),
         kernels::CountRuns{.voxel = snapshot->voxels.shape().type,
                            .voxels = snapshot->voxels,
                            .table = snapshot->table,
                            .runs = Buffer<kernels::VoxelRun>(stream, runs),
                            .counts = counts,
                            .stack = snapshot->stack,
                            .run_count = run_count,
                            .bins = spread});
  const std::vector<std::uint32_t> found = counts.read(stream);
  return {found.begin(), found.end()};
}

}  // namespace pixmoor
