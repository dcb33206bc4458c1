#include "features/padded.h"

#include <algorithm>
#include <limits>

#include "features/feature_set.h"
#include "features/padded.launch.h"

namespace pixmoor {
namespace {

// The CPU's detectors know their count at once, and never overflow.
void pad_cpu(Stream& stream, const FeatureSet& set, const PaddedFeatures& padded, const DeviceArray& tally) {
  const int count = set.size_bound();
  const std::span<float> fields = Buffer<float>(padded.keypoints).on_cpu(stream);
  auto next = fields.begin();
  for (const auto& [x, y, size, angle, response, octave] : set.keypoints.on_cpu(stream).first(count))
    next = std::ranges::copy(std::array{x, y, size, angle, response, static_cast<float>(octave)}, next).out;
  std::fill(next, fields.end(), 0.0F);
  std::ranges::fill(
      Buffer<std::uint8_t>(set.descriptors).on_cpu(stream).subspan(count * set.descriptors.pitch()), 0);
  std::ranges::copy(std::array{count, 0}, Buffer<int>(tally).on_cpu(stream).begin());
}

}  // namespace

PaddedFeatures pad_features(Stream& stream, const Features& features) {
  const FeatureSet& set = FeatureSet::of(features);
  const int rows = set.descriptors.height();
  const DeviceArray tally(stream, {2, 1, 1, ElementType::i32});
  PaddedFeatures padded{DeviceArray(stream, {keypoint_fields, rows, 1, ElementType::f32}), set.descriptors,
                        tally.region(0, 0, 1, 1), tally.region(1, 0, 1, 1)};
  if (is_cpu(stream)) {
    pad_cpu(stream, set, padded, tally);
  } else if (rows == 0) {
    Buffer<int>(tally).clear(stream);
  } else {
    launch_along(stream, rows,
                 kernels::PadRows{.keypoints = Buffer<kernels::StoredKeypoint>(set.keypoints),
                                  .counts = set.counts,
                                  .fields = padded.keypoints,
                                  .descriptors = set.descriptors,
                                  .tally = tally,
                                  .rows = rows,
                                  .words = static_cast<int>(set.descriptors.pitch() / 4),
                                  .candidate_capacity =
                                      set.size ? std::numeric_limits<int>::max() : set.candidate_capacity});
  }
  return padded;
}

}  // namespace pixmoor
