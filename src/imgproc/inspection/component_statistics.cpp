// The area, bounding box and centroid of each label, from sums of integers.
#include "imgproc/arguments.h"
#include "imgproc/inspection/component_statistics.launch.h"
#include "pixmoor/inspection.h"

namespace pixmoor {
namespace {

using kernels::LabelSums;

void add_run(LabelSums& sums, const Shape& shape, int left, int right, int y) {
  const std::uint64_t area = right - left;
  sums.area += area;
  const std::array reach{shape.width - left, shape.height - y, right, y + 1};
  for (int i = 0; i < 4; ++i) sums.reach[i] = std::max<std::uint32_t>(sums.reach[i], reach[i]);
  const std::array moments{area * (left + right - 1) / 2, area * y};
  for (int axis = 0; axis < 2; ++axis) {
    const std::uint64_t sum = moments[axis] + sums.low[axis];
    sums.low[axis] = static_cast<std::uint32_t>(sum);
    sums.high[axis] += sum >> 32;
  }
}

/// Measures the labels below `capacity`.
std::vector<LabelSums> measure(Stream& stream, const DeviceArray& labels, int capacity) {
  if (!is_cpu(stream)) {
    const Buffer<LabelSums> sums(stream, capacity);
    sums.clear(stream);
    launch_over(stream, labels.width(), divide_up(labels.height(), kernels::measured_rows),
                kernels::MeasureLabels{labels, sums, pixels_of(labels), capacity});
    return sums.read(stream);
  }
  const Image image = on_cpu(stream, labels);
  std::vector<LabelSums> sums(capacity);
  for (int y = 0; y < image.height(); ++y) {
    const int* row = image.row<int>(y);
    for (int left = 0, right = 0; left < image.width(); left = right) {
      const int label = row[left];
      while (right < image.width() && row[right] == label) ++right;
      if (label > 0) sums[0].area = std::max<std::uint32_t>(sums[0].area, label);
      if (label > 0 && label < capacity) add_run(sums[label], image.shape(), left, right, y);
    }
  }
  return sums;
}

}  // namespace

std::vector<ConnectedComponent> component_statistics(Stream& stream, const DeviceArray& labels) {
  const Size size{labels.width(), labels.height()};
  require_shape(labels.shape(), {size.width, size.height, 1, ElementType::i32}, "labels");
  require_size(size, 0, 1 << 20, "labels");
  require_indexable(labels);
  if (labels.shape().empty()) return {};
  std::vector<LabelSums> sums = measure(stream, labels, 2048);
  if (const std::uint32_t largest = sums[0].area; largest >= sums.size()) {
    require_within(largest, 0, std::max(1.0 * size.width * size.height, 0x1p22), "the largest label");
    sums = measure(stream, labels, static_cast<int>(largest) + 1);
  }
  std::vector<ConnectedComponent> components;
  for (int label = 1; label < std::ssize(sums); ++label) {
    const LabelSums& own = sums[label];
    if (own.area == 0) continue;
    const auto reach = [&](int side) { return static_cast<int>(own.reach[side]); };
    const auto mean = [&](int axis) { return (0x1p32 * own.high[axis] + own.low[axis]) / own.area; };
    const int x = size.width - reach(0);
    const int y = size.height - reach(1);
    components.push_back(
        {label, x, y, reach(2) - x, reach(3) - y, static_cast<int>(own.area), mean(0), mean(1)});
  }
  return components;
}

}  // namespace pixmoor
