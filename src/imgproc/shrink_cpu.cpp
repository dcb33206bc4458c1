#include <algorithm>
#include <vector>

#include "imgproc/shrink.h"
#include "runtime/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "imgproc/shrink_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {

// Sums a box at every position, which vectorises, and then picks the boxes that are wanted.
void shrink_rows(const Image& source, const Image& target, int box_width, int box_height, int begin,
                 int end) {
  const int channels = source.channels();
  const int width = target.width();
  const int box_elements = box_width * channels;
  const int length = width * box_elements;
  const int positions = length - box_elements + channels;
  const int channel_step = channels > 1 ? 1 : 0;
  const int area = box_width * box_height;
  const double inverse_area = 1.0 / area;
  std::vector<int> column_sums(length);
  std::vector<int> box_sums(length);
  std::vector<std::uint8_t> box_means(length);
  int* HWY_RESTRICT columns = column_sums.data();
  int* HWY_RESTRICT boxes = box_sums.data();
  std::uint8_t* HWY_RESTRICT means = box_means.data();

  for (int y = begin; y < end; ++y) {
    std::fill_n(columns, length, 0);
    for (int row = y * box_height; row < (y + 1) * box_height; ++row) {
      const std::uint8_t* HWY_RESTRICT pixels = source.row(row);
      for (int i = 0; i < length; ++i) columns[i] += pixels[i];
    }
    std::fill_n(boxes, positions, area / 2);
    for (int shift = 0; shift < box_elements; shift += channels) {
      for (int i = 0; i < positions; ++i) boxes[i] += columns[i + shift];
    }
    for (int i = 0; i < positions; ++i) means[i] = static_cast<int>((boxes[i] + 0.5) * inverse_area);
    std::uint8_t* HWY_RESTRICT out = target.row(y);
    for (int x = 0; x < width; ++x) {
      for (int c = 0; c < 3; ++c) out[x * 3 + c] = means[x * box_elements + c * channel_step];
    }
  }
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(shrink_rows);

void shrink_to_rgb_cpu(const Image& source, const Image& target, int box_width, int box_height) {
  if (target.shape().empty()) return;
  parallel_strips(target.height(), std::max(1, 64 / box_height), [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(shrink_rows)(source, target, box_width, box_height, begin, end);
  });
}

}  // namespace pixmoor
#endif
