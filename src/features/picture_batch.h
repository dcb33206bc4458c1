// What the detectors share for a batch, whose pictures lie one below another in one array.
#pragma once

#include <algorithm>
#include <vector>

#include "base/fail.h"
#include "features/feature_set.h"
#include "runtime/shape.h"
#include "runtime/stream/launch.h"

namespace pixmoor {

struct PictureBatch {
  /// Checks that the array holds that many pictures, and that a mask covers one of them or all.
  PictureBatch(const DeviceArray& all, int pictures_in_it, const DeviceArray& given_mask)
      : pictures(all), mask(given_mask), count(pictures_in_it), height(count > 0 ? all.height() / count : 0) {
    require_picture(all.shape(), "the image");
    if (count < 0 || height * count != all.height())
      fail<InputError>("a batch of {} rows cannot hold {} pictures", all.height(), count);
    if (!mask.shape().empty())
      require_shape(mask.shape(), {all.width(), mask.height() == all.height() ? all.height() : height},
                    "the mask");
  }

  PictureBatch part(int first, int length) const {
    const auto rows_of = [&](const DeviceArray& array) {
      return array.region(0, first * height, array.width(), length * height);
    };
    return {rows_of(pictures), length, mask_stride() > 0 ? rows_of(mask) : mask};
  }

  /// The elements from one picture's mask to the next one's; 0 if they share one.
  int mask_stride() const { return mask.height() > height ? height * element_pitch(mask) : 0; }

  /// Calls `detect` on parts that each take about a gigabyte at most, and joins the sets that it returns.
  template <class Detect>
  std::vector<Features> in_parts(Stream& stream, std::int64_t bytes_each, const Detect& detect) const {
    constexpr std::int64_t budget = std::int64_t{1} << 30;
    constexpr std::int64_t most_in_a_launch = 8192;
    // A picture is enough work for all of a CPU's cores, and then stays in their caches.
    const auto most =
        is_cpu(stream)
            ? 1
            : static_cast<int>(std::clamp<std::int64_t>(budget / (bytes_each + 1), 1, most_in_a_launch));
    std::vector<Features> found;
    for (int first = 0; first < count; first += most) {
      for (FeatureSet& set : detect(part(first, std::min(most, count - first))))
        found.push_back(FeatureSet::handle(stream, std::move(set)));
    }
    return found;
  }

  DeviceArray pictures;
  DeviceArray mask;
  int count;
  int height;  ///< Of one picture.
};

/// A launch whose workgroups take each picture's keypoints in turn, since only the device knows how many
/// there are.
inline Grid groups_in_turn(int capacity, int pictures) {
  return {std::min(capacity, std::max(16384 / pictures, 512)), 1, pictures};
}

/// Divides a set whose keypoints and descriptors hold those of `count` pictures, each with as much room.
/// Each picture's two counts lie `counts_stride` after the last one's.
inline std::vector<FeatureSet> split_by_picture(const FeatureSet& all, int count, int counts_stride) {
  const int capacity = all.descriptors.height() / count;
  std::vector<FeatureSet> sets(count, all);
  for (int i = 0; i < count; ++i) {
    sets[i].keypoints = all.keypoints.slice(i * capacity, capacity);
    sets[i].descriptors = all.descriptors.region(0, i * capacity, all.descriptors.width(), capacity);
    sets[i].counts = all.counts.slice(i * counts_stride, 2);
  }
  return sets;
}

}  // namespace pixmoor
