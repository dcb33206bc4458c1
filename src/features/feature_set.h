#pragma once

#include <functional>
#include <optional>

#include "pixmoor/features.h"
#include "runtime/memory/buffer.h"

namespace pixmoor {

inline constexpr int descriptor_bytes = 128;
inline constexpr int binary_descriptor_bytes = 32;

/// What a Features handle points to. A GPU detector gets buffers for `candidate_capacity` points, and counts
/// on the device how many it needed. If they overflowed, the first read by the host runs it again with larger
/// ones.
struct FeatureSet {
  static Features handle(Stream& stream, FeatureSet set) {
    return Features(make_result(stream, std::move(set)));
  }
  static FeatureSet& of(const Features& features) { return *features.set_; }

  /// Allocates a set whose size is known: a keypoint for each row of `descriptors`, which is their shape.
  static FeatureSet of_size(Stream& stream, const Shape& descriptors);
  /// Allocates for `capacity` keypoints.
  void reserve(Stream& stream, int capacity, int bytes_each = descriptor_bytes);
  /// The most keypoints that there can be, as far as the host knows.
  int size_bound() const { return size.value_or(descriptors.height()); }

  Buffer<Keypoint> keypoints;
  DeviceArray descriptors;
  Buffer<int> counts;  ///< Two numbers: the keypoints stored, and the `candidate_capacity` that was needed.
  int candidate_capacity = 0;
  std::function<FeatureSet(Stream&, int candidate_capacity)> detect_again;
  std::optional<int> size;  ///< The number of keypoints, known after resolve_sizes().
  int version = 0;          ///< Rises when the detector runs again.
};

/// Learns the sizes of all sets, usually in one wait, and repeats each detection that overflowed.
void resolve_sizes(Stream& stream, std::span<const Features> features);

/// Returns the first `count` features, sharing their memory. It waits if their number is not yet known.
Features strongest(Stream& stream, const Features& features, int count);

using KeypointLists = std::vector<std::vector<Keypoint>>;

/// Resolves the sets' sizes, and enqueues a copy of their keypoints, which is complete after the next wait.
std::shared_ptr<KeypointLists> download_keypoints(Stream& stream, std::span<const Features> features);
/// Calls download_keypoints(), and waits for the copy.
KeypointLists read_keypoints(Stream& stream, std::span<const Features> features);

}  // namespace pixmoor
