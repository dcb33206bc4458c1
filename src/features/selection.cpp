// Takes some of a set's features, on the device.
#include <algorithm>
#include <array>
#include <cstdint>

#include "base/fail.h"
#include "features/feature_set.h"
#include "features/selection.launch.h"

namespace pixmoor {
namespace {

using Words = Buffer<std::uint32_t>;

void take_rows(Stream& stream, const Words& source, const Buffer<int>& indices, const Words& target) {
  const int total = static_cast<int>(target.size());
  const int words = total / static_cast<int>(indices.size());
  if (!is_cpu(stream)) {
    launch_along(stream, total, kernels::TakeRows{source, indices, target, words, total});
    return;
  }
  const auto from = source.on_cpu(stream);
  auto to = target.on_cpu(stream).begin();
  for (const int index : indices.on_cpu(stream)) to = std::copy_n(&from[index * words], words, to);
}

}  // namespace

Features Features::select(Stream& stream, std::span<const int> indices) const {
  const int available = size(stream);
  for (const int index : indices) {
    if (index < 0 || index >= available)
      fail<InputError>("there is no feature {} among {}", index, available);
  }
  const Shape& shape = set_->descriptors.shape();
  FeatureSet chosen = FeatureSet::of_size(
      stream, {shape.width, checked_count(std::ssize(indices), "the list of indices"), 1, shape.type});
  if (!indices.empty()) {
    const Buffer<int> list(stream, indices);
    take_rows(stream, Words(set_->keypoints), list, Words(chosen.keypoints));
    take_rows(stream, Words(set_->descriptors), list, Words(chosen.descriptors));
  }
  return FeatureSet::handle(stream, std::move(chosen));
}

}  // namespace pixmoor
