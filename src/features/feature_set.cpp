#include "features/feature_set.h"

#include <array>

#include "base/fail.h"
#include "base/integer_math.h"
#include "pixmoor/imgproc.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

constexpr int max_float_length = 4096;

/// Uploads the keypoints, and allocates for descriptors that are given in that shape.
FeatureSet with_keypoints(Stream& stream, std::span<const Keypoint> keypoints, const Shape& given) {
  const int count = checked_count(std::ssize(keypoints), "the list of keypoints");
  const bool is_float = given.type == ElementType::f32 || given.type == ElementType::f16;
  const bool has_length =
      is_float ? given.width > 0 && given.width <= max_float_length
               : given.type == ElementType::u8 &&
                     (given.width == descriptor_bytes || given.width == binary_descriptor_bytes);
  if ((count > 0 || !given.empty()) && (!has_length || given.height != count || given.channels != 1)) {
    fail<InputError>(
        "`descriptors` is {}; expected a row for each of {} keypoints, of 128 or 32 u8, or of 1 to {} floats",
        describe(given), count, max_float_length);
  }
  FeatureSet set = FeatureSet::of_size(
      stream, has_length ? Shape{given.width, count, 1, is_float ? ElementType::f32 : ElementType::u8}
                         : Shape{descriptor_bytes, 0});
  upload_bytes(stream, keypoints.data(), set.keypoints.bytes());
  return set;
}

}  // namespace

FeatureSet FeatureSet::of_size(Stream& stream, const Shape& descriptors) {
  const int count = descriptors.height;
  FeatureSet set;
  set.keypoints = Buffer<Keypoint>(stream, count);
  set.descriptors = DeviceArray(stream, descriptors);
  require_indexable(set.descriptors);
  set.counts = Buffer<int>(stream, std::array{count, count});
  set.size = count;
  return set;
}

void FeatureSet::reserve(Stream& stream, int capacity, int bytes_each) {
  keypoints = Buffer<Keypoint>(stream, capacity);
  descriptors = DeviceArray(stream, {bytes_each, capacity});
  require_indexable(descriptors);
}

void resolve_sizes(Stream& stream, std::span<const Features> features) {
  while (true) {
    std::vector<std::pair<FeatureSet*, std::shared_ptr<std::vector<int>>>> pending;
    for (const Features& handle : features) {
      FeatureSet& set = FeatureSet::of(handle);
      if (!set.size) pending.emplace_back(&set, set.counts.download(stream));
    }
    if (pending.empty()) return;
    stream.synchronize();

    // A set may be listed twice, so all are checked for overflow before any is replaced.
    for (const auto& [set, counts] : pending) {
      if ((*counts)[1] > set->candidate_capacity) continue;
      set->size = (*counts)[0];
      set->detect_again = nullptr;
    }
    for (const auto& [set, counts] : pending) {
      const int needed = (*counts)[1];
      if (needed <= set->candidate_capacity) continue;
      FeatureSet larger = set->detect_again(stream, needed);
      larger.version = set->version + 1;
      *set = std::move(larger);
    }
  }
}

std::shared_ptr<KeypointLists> download_keypoints(Stream& stream, std::span<const Features> features) {
  resolve_sizes(stream, features);
  std::vector<Buffer<Keypoint>> used;
  for (const Features& handle : features) {
    const FeatureSet& set = FeatureSet::of(handle);
    used.push_back(set.keypoints.slice(0, set.size_bound()));
  }
  return download_all(stream, used);
}

KeypointLists read_keypoints(Stream& stream, std::span<const Features> features) {
  const auto lists = download_keypoints(stream, features);
  stream.synchronize();
  return std::move(*lists);
}

Features strongest(Stream& stream, const Features& features, int count) {
  count = std::min(count, features.size(stream));
  FeatureSet set = FeatureSet::of(features);
  set.counts = Buffer<int>(stream, std::array{count, count});
  set.size = count;
  return FeatureSet::handle(stream, std::move(set));
}

Features::Features(Stream& stream, std::span<const Keypoint> keypoints, const Image& descriptors)
    : set_(std::make_shared<FeatureSet>(with_keypoints(stream, keypoints, descriptors.shape()))) {
  if (keypoints.empty()) return;
  if (descriptors.shape().type == ElementType::f16) {
    convert(stream, upload(stream, descriptors), ElementType::f32, 1, 0, set_->descriptors);
  } else {
    upload(stream, descriptors, set_->descriptors);
  }
}

Features Features::from_device(Stream& stream, std::span<const Keypoint> keypoints,
                               const DeviceArray& descriptors) {
  FeatureSet set = with_keypoints(stream, keypoints, descriptors.shape());
  if (!keypoints.empty()) convert(stream, descriptors, set.descriptors.shape().type, 1, 0, set.descriptors);
  return FeatureSet::handle(stream, std::move(set));
}

int Features::size(Stream& stream) const {
  resolve_sizes(stream, {this, 1});
  return set_->size_bound();
}

std::vector<Keypoint> Features::keypoints(Stream& stream) const {
  return std::move(read_keypoints(stream, {this, 1}).front());
}

DeviceArray Features::descriptors(Stream& stream) const {
  const int count = size(stream);
  return set_->descriptors.region(0, 0, set_->descriptors.width(), count);
}

}  // namespace pixmoor
