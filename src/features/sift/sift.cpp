// SIFT, the scale-invariant feature transform (Lowe, "Distinctive Image Features from Scale-Invariant
// Keypoints", IJCV 2004), with OpenCV's constants.
// 1. Candidates are the extrema of the difference of Gaussians among their 26 neighbours in space and scale.
// 2. A quadratic fit refines each by -H^-1 g. Those of low contrast or on an edge are rejected.
// 3. Each peak of a 36-bin histogram of gradient directions that reaches 80% of the highest is a keypoint.
// 4. Its descriptor is 4 x 4 histograms of 8 directions, normalised, clipped at 0.2 and normalised again.
//
// The extrema are sorted by response before step 3, so that only those within max_features are described.
#include "features/sift/sift.h"

#include "base/fail.h"
#include "features/picture_batch.h"
#include "features/sift/sift_describe.launch.h"
#include "features/sift/sift_detect.launch.h"
#include "imgproc/statistics/data_range.h"
#include "imgproc/to_grey.h"
#include "runtime/profiling/section.h"

namespace pixmoor {
namespace {

using kernels::Extremum;
using kernels::StoredKeypoint;

static_assert(sizeof(StoredKeypoint) == sizeof(Keypoint));

// Stands for no limit on features. It is more than any image has, yet adding a count to it cannot overflow.
constexpr int no_cap = 1 << 30;

SiftSettings checked(const SiftOptions& options) {
  if (options.max_features < 0) {
    fail<InputError>("max_features is {}; expected 0 or more", options.max_features);
  }
  if (!std::isfinite(options.contrast_threshold) || options.contrast_threshold < 0) {
    fail<InputError>("contrast_threshold is {}; expected 0 or more", options.contrast_threshold);
  }
  if (!std::isfinite(options.edge_threshold) || options.edge_threshold <= 0) {
    fail<InputError>("edge_threshold is {}; expected more than 0", options.edge_threshold);
  }
  const float least_response = options.contrast_threshold / kernels::sift_layers;
  // A sample is refined only if it exceeds half the contrast threshold. OpenCV rounds that down to whole grey
  // levels; where that gives 0 it is not rounded here, or rounding noise in flat areas would pass.
  const float half = 0.5F * 255 * least_response;
  const float least_difference = half >= 1 ? std::floor(half) : std::max(half, 0.01F);
  return {{least_difference, least_response, options.edge_threshold},
          options.max_features > 0 ? std::min(options.max_features, no_cap) : no_cap,
          options.double_image,
          options.root};
}

/// The launch of a kernel for the same work on each picture.
Grid for_each(const ScaleSpace& space, Grid grid) { return {grid.x, grid.y, space.pictures}; }

template <class Kernel>
void launch_for_candidates(Stream& stream, const ScaleSpace& space, const Kernel& kernel) {
  launch(stream, for_each(space, linear_grid(divide_up(kernel.runs.candidates, Kernel::group_width))),
         kernel);
}

Buffer<Extremum> find_extrema(Stream& stream, const ScaleSpace& space, const PictureBatch& batch,
                              const SiftSettings& settings, const Buffer<int>& tally,
                              const kernels::SiftLayout& runs) {
  const auto tiles_with = [&](int rows) {
    int tiles = 0;
    for (const kernels::Octave& octave : space.octaves) tiles += kernels::search_tiles(octave, rows);
    return tiles;
  };
  // Taller strips read fewer rows twice, but there must be enough of them to fill a large card.
  constexpr int least_tiles = 900;
  int rows = MOST_SEARCH_ROWS;
  while (rows > 4 && tiles_with(rows) * batch.count < least_tiles) rows -= 2;
  const int tiles = tiles_with(rows);
  const Buffer<int> bucket_starts(stream, batch.count * kernels::bucket_count);
  const Buffer<Extremum> bucketed(stream, batch.count * runs.candidates);
  Buffer<Extremum> extrema(stream, bucketed.size());
  const Buffer<int> arrivals(stream, bucketed.size());
  const bool has_mask = !batch.mask.shape().empty();

  launch(stream, for_each(space, linear_grid(tiles)),
         kernels::FindExtrema{
             .levels = space.levels,
             .fours = Buffer<kernels::float4>(space.levels),
             .mask = has_mask ? Buffer<std::uint8_t>(batch.mask) : Buffer<std::uint8_t>(space.levels),
             .refined = extrema,
             .arrivals = arrivals,
             .tally = tally,
             .runs = runs,
             .limits = settings.limits,
             .tile_count = tiles,
             .rows = rows,
             .mask_pitch = has_mask ? element_pitch(batch.mask) : 0,
             .mask_stride = batch.mask_stride(),
             .doubled = settings.doubled ? 1 : 0});
  launch(stream, for_each(space, {}),
         kernels::PlaceBuckets{.tally = Buffer<kernels::uint4>(tally),
                               .bucket_starts = Buffer<kernels::uint4>(bucket_starts),
                               .runs = runs});
  launch_for_candidates(stream, space,
                        kernels::FillBuckets{.refined = extrema,
                                             .arrivals = arrivals,
                                             .tally = tally,
                                             .bucket_starts = bucket_starts,
                                             .bucketed = bucketed,
                                             .runs = runs});
  launch_for_candidates(stream, space,
                        kernels::SortBuckets{.bucketed = bucketed,
                                             .bucket_starts = bucket_starts,
                                             .tally = tally,
                                             .sorted = extrema,
                                             .runs = runs});
  return extrema;
}

FeatureSet describe(Stream& stream, const ScaleSpace& space, const Buffer<Extremum>& sorted,
                    const SiftSettings& settings, const Buffer<int>& tally, const kernels::SiftLayout& runs) {
  FeatureSet set;
  set.reserve(stream, space.pictures * runs.keypoints);
  set.counts = tally;
  set.candidate_capacity = runs.candidates;
  const Buffer<StoredKeypoint> keypoints(set.keypoints);
  const Buffer<float> angles(
      stream, checked_count(static_cast<std::int64_t>(sorted.size()) * kernels::max_orientations,
                            "the list of keypoints"));
  const Buffer<int> angle_counts(stream, sorted.size());
  const Buffer<kernels::DescriptorArea> areas(stream, keypoints.size());
  const Grid in_turn = groups_in_turn(runs.keypoints, space.pictures);

  launch(stream, in_turn,
         kernels::FindOrientations{.levels = space.levels,
                                   .fours = Buffer<kernels::float4>(space.levels),
                                   .sorted = sorted,
                                   .tally = tally,
                                   .angles = angles,
                                   .angle_counts = angle_counts,
                                   .runs = runs,
                                   .max_features = settings.max_features});
  launch_for_candidates(stream, space,
                        kernels::ListKeypoints{.sorted = sorted,
                                               .angles = angles,
                                               .angle_counts = angle_counts,
                                               .tally = tally,
                                               .keypoints = keypoints,
                                               .areas = areas,
                                               .runs = runs,
                                               .max_features = settings.max_features,
                                               .doubled = settings.doubled ? 1 : 0});
  launch(stream, in_turn,
         kernels::DescribeKeypoints{.is_root = settings.is_root ? 1 : 0,
                                    .levels = space.levels,
                                    .fours = Buffer<kernels::float4>(space.levels),
                                    .areas = areas,
                                    .tally = tally,
                                    .descriptors = set.descriptors,
                                    .runs = runs});
  return set;
}

FeatureSet detect_on_cpu(Stream& stream, const ScaleSpace& space, const Image& mask,
                         const SiftSettings& settings) {
  auto extrema = find_extrema_cpu(space.levels.on_cpu(stream).data(), space.octaves, settings.limits);
  std::erase_if(extrema, [&](const Extremum& extremum) {
    return !mask.shape().empty() &&
           !kernels::is_unmasked(mask.row(0), 0, static_cast<int>(mask.pitch()),
                                 kernels::octave_holding(space.octaves.front(), extremum.place), extremum,
                                 settings.doubled ? 1 : 0);
  });
  return describe_cpu(stream, space, extrema, settings);
}

/// The batch's grey pictures and its mask must be our own copies, so that the caller may overwrite the
/// originals before a second run.
std::vector<FeatureSet> detect(Stream& stream, const PictureBatch& grey, const SiftSettings& settings,
                               int candidate_capacity) {
  const ScaleSpace space = build_scale_space(stream, grey.pictures, settings.doubled, grey.count);
  if (space.octaves.empty()) return std::vector(grey.count, FeatureSet::of(Features(stream, {}, {})));
  if (is_cpu(stream)) return {detect_on_cpu(stream, space, on_cpu(stream, grey.mask), settings)};
  const kernels::SiftLayout runs{space.octaves.front(), space.size_each(),
                                 kernels::tally_runs + round_up(divide_up(candidate_capacity, 256), 4),
                                 candidate_capacity, std::min(candidate_capacity, settings.max_features)};
  const Buffer<int> tally(stream, grey.count * runs.tally);
  tally.clear(stream);
  const Buffer<Extremum> extrema = find_extrema(stream, space, grey, settings, tally, runs);
  std::vector<FeatureSet> sets =
      split_by_picture(describe(stream, space, extrema, settings, tally, runs), grey.count, runs.tally);
  for (int i = 0; i < grey.count; ++i) {
    sets[i].detect_again = [grey, i, settings](Stream& later, int more) {
      return detect(later, grey.part(i, 1), settings, more)[0];
    };
  }
  return sets;
}

std::vector<Features> detect_all(Stream& stream, const DeviceArray& pictures, int count,
                                 const SiftOptions& options, std::optional<int> candidate_capacity) {
  // Even noise has fewer extrema than this, so only a regular pattern overflows the buffers.
  constexpr int pixels_per_extremum = 48;
  constexpr int bytes_per_pixel = 40;
  const Section section("sift");
  const SiftSettings settings = checked(options);
  PictureBatch batch(pictures, count, options.mask);
  batch.pictures = stretch_to_white(stream, pictures, options.data_range);
  if (!batch.mask.shape().empty() && !is_cpu(stream)) batch.mask = copy(stream, batch.mask);
  const std::int64_t pixels = std::int64_t{pictures.width()} * batch.height * (options.double_image ? 4 : 1);
  const int capacity =
      candidate_capacity.value_or(checked_count(256 + pixels / pixels_per_extremum, "the image"));
  return batch.in_parts(stream, pixels * bytes_per_pixel, [&](const PictureBatch& part) {
    return detect(stream, {to_grey(stream, part.pictures), part.count, part.mask}, settings, capacity);
  });
}

}  // namespace

Features sift_with_capacity(Stream& stream, const DeviceArray& image, const SiftOptions& options,
                            int candidate_capacity) {
  return detect_all(stream, image, 1, options, candidate_capacity)[0];
}

Features sift(Stream& stream, const DeviceArray& image, const SiftOptions& options) {
  return sift_batch(stream, image, 1, options)[0];
}

std::vector<Features> sift_batch(Stream& stream, const DeviceArray& pictures, int count,
                                 const SiftOptions& options) {
  return detect_all(stream, pictures, count, options, std::nullopt);
}

}  // namespace pixmoor
