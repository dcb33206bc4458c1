// SIFT's descriptors for keypoints that the caller gives. Each is read at the level of the pyramid whose blur
// is nearest to its size, as if the detector had found it there.
#include "features/picture_batch.h"
#include "features/sift/sift.h"
#include "features/sift/sift_describe.launch.h"
#include "imgproc/statistics/data_range.h"
#include "imgproc/to_grey.h"
#include "runtime/profiling/section.h"

namespace pixmoor {
namespace {

using kernels::Extremum;
using kernels::sift_layers;

std::vector<Keypoint> checked(std::span<const Keypoint> given, const Shape& image) {
  std::vector<Keypoint> keypoints(given.begin(), given.end());
  for (std::size_t i = 0; i < keypoints.size(); ++i) {
    auto& [x, y, size, angle, response, octave] = keypoints[i];
    if (!(x >= -0.5 && y >= -0.5 && x <= image.width - 0.5 && y <= image.height - 0.5))
      fail<InputError>("keypoint {} is at ({}, {}), outside the image of {}x{}", i, x, y, image.width,
                       image.height);
    if (!(size > 0 && std::isfinite(size + angle)))
      fail<InputError>(
          "keypoint {} has a size of {} and an angle of {}; both must be finite, and the size above 0", i,
          size, angle);
    if (angle == -1) angle = 0;
    if (angle < 0 || angle >= 360) angle = std::fmod(std::fmod(angle, 360.0F) + 360, 360.0F);
  }
  return keypoints;
}

/// The inverse of make_keypoint(). A size that no octave holds is taken as the nearest that one does.
Extremum place_in_pyramid(const Keypoint& keypoint, const ScaleSpace& space, bool doubled) {
  constexpr double finest_level = -6;
  const int last = static_cast<int>(space.octaves.size()) - 1;
  const double first_scale = doubled ? 0.5 : 1;
  const double level =
      std::clamp(sift_layers * std::log2(keypoint.size / (2.0 * kernels::sift_sigma * first_scale)),
                 finest_level, sift_layers * (last + 1) + 0.499);
  const int nearest = std::max(0, static_cast<int>(std::lround(level)));
  const kernels::Octave& octave = space.octaves[std::max(0, nearest - 1) / sift_layers];
  const int layer = nearest - sift_layers * octave.index;
  const auto sample = [&](float position, int samples) {
    const double scaled = (position + (doubled ? 0.25 : 0)) / std::ldexp(first_scale, octave.index);
    return std::clamp(static_cast<int>(std::lround(scaled)), 0, samples - 1);
  };
  const int place =
      kernels::place_of(octave, layer, sample(keypoint.x, octave.width), sample(keypoint.y, octave.height));
  return {0, place, layer, 0, 0, static_cast<float>(level - nearest)};
}

}  // namespace

Features describe_sift(Stream& stream, const DeviceArray& image, std::span<const Keypoint> given,
                       const SiftOptions& options) {
  const Section section("describe_sift");
  require_picture(image.shape(), "the image");
  const std::vector<Keypoint> keypoints = checked(given, image.shape());
  const int count = checked_count(std::ssize(keypoints), "the list of keypoints");
  if (count == 0) return {stream, {}, Image({descriptor_bytes, 0})};
  const DeviceArray grey = to_grey(stream, stretch_to_white(stream, image, options.data_range));
  const ScaleSpace space = build_scale_space(stream, grey, options.double_image);
  if (space.octaves.empty())
    fail<InputError>("the image is {}, which is too small to describe", describe(image.shape()));
  std::vector<Extremum> places;
  for (const Keypoint& keypoint : keypoints)
    places.push_back(place_in_pyramid(keypoint, space, options.double_image));

  FeatureSet set;
  set.reserve(stream, count);
  upload_bytes(stream, keypoints.data(), set.keypoints.bytes());
  set.counts = Buffer<int>(stream, std::array{count, count});
  set.size = count;
  if (is_cpu(stream)) {
    describe_given_cpu(stream, space, places, options.root, set);
    return FeatureSet::handle(stream, std::move(set));
  }
  std::vector<kernels::DescriptorArea> areas(count);
  for (int i = 0; i < count; ++i) {
    areas[i] = kernels::descriptor_area(kernels::octave_holding(space.octaves.front(), places[i].place),
                                        places[i], keypoints[i].angle);
  }
  launch(stream, groups_in_turn(count, 1),
         kernels::DescribeKeypoints{.is_root = options.root ? 1 : 0,
                                    .levels = space.levels,
                                    .fours = Buffer<kernels::float4>(space.levels),
                                    .areas = Buffer<kernels::DescriptorArea>(stream, areas),
                                    .tally = set.counts,
                                    .descriptors = set.descriptors,
                                    .runs = {space.octaves.front(), 0, 0, count, count}});
  return FeatureSet::handle(stream, std::move(set));
}

}  // namespace pixmoor
