// ORB: oriented FAST corners with rotated BRIEF descriptors (Rublee, Rabaud, Konolige and Bradski, "ORB: an
// efficient alternative to SIFT or SURF", ICCV 2011). On each level of a bilinear pyramid:
// 1. FAST-9 finds corners (Rosten and Drummond, ECCV 2006), with 3 x 3 non-maximum suppression.
// 2. The best by FAST's score are ranked by the Harris response, det M - 0.04 (trace M)^2.
// 3. The intensity centroid of a disc gives the angle, atan2(m01, m10).
// 4. The descriptor compares 256 pairs of blurred pixels, rotated by that angle.
//
// Unlike the paper, it refines positions to a fraction of a pixel, does not quantise the angle, has a
// sampling pattern of its own, and can spread the keypoints by preferring the best corner in each cell of a
// grid.
#include "features/orb/orb.h"

#include "base/fail.h"
#include "features/orb/orb.launch.h"
#include "features/picture_batch.h"
#include "imgproc/statistics/data_range.h"
#include "imgproc/to_grey.h"
#include "runtime/profiling/section.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

using kernels::OrbLevel;

static_assert(sizeof(kernels::OrbKeypoint) == sizeof(Keypoint));

void check(const Shape& image, const OrbOptions& options) {
  constexpr int max_side = 65535;
  constexpr int most_features = 1 << 20;
  if (std::max(image.width, image.height) > max_side)
    fail<InputError>("the image is {}; ORB takes {} pixels a side", describe(image), max_side);
  if (options.max_features < 1 || options.max_features > most_features)
    fail<InputError>("max_features is {}; expected 1 to {}", options.max_features, most_features);
  if (options.levels < 1 || options.levels > kernels::orb_max_levels)
    fail<InputError>("levels is {}; expected 1 to {}", options.levels, kernels::orb_max_levels);
  if (!(options.scale_factor > 1.001F && options.scale_factor <= 2))
    fail<InputError>("scale_factor is {}; expected more than 1 and at most 2", options.scale_factor);
  if (options.fast_threshold < 0 || options.fast_threshold > 254)
    fail<InputError>("fast_threshold is {}; expected 0 to 254", options.fast_threshold);
}

std::vector<kernels::float4> checked_pattern(std::span<const OrbTest> tests) {
  if (tests.size() != orb_tests)
    fail<InputError>("the pattern has {} tests; expected {}", tests.size(), orb_tests);
  std::vector<kernels::float4> pattern;
  for (const OrbTest& test : tests) {
    const auto at = [&](int i) { return static_cast<float>(test[i]); };
    const float squared = std::max(at(0) * at(0) + at(1) * at(1), at(2) * at(2) + at(3) * at(3));
    if (std::sqrt(squared) >= kernels::orb_test_reach + 0.5F)
      fail<InputError>("test {} of the pattern reaches further than 18.5 pixels", pattern.size());
    pattern.push_back({at(0), at(1), at(2), at(3)});
  }
  return pattern;
}

/// Divides max_features among the levels in proportion to their sides, and sizes the grids for an even
/// spread.
void share_quotas(OrbPlan& plan, const OrbOptions& options) {
  double sides = 0;
  for (const OrbLevel& level : plan.levels) sides += 1 / level.scale;
  double sides_so_far = 0;
  for (OrbLevel& level : plan.levels) {
    sides_so_far += 1 / level.scale;
    level.quota = static_cast<int>(std::lround(options.max_features * sides_so_far / sides)) - plan.capacity;
    plan.capacity += level.quota;
    if (!options.spread) continue;
    const double side = std::sqrt(1.0 * level.width * level.height / std::max(1, level.quota));
    level.cell_side = std::clamp(static_cast<int>(std::ceil(side)), 4, 2047);
    level.first_cell = plan.cells;
    plan.cells += (level.width / level.cell_side + 1) * (level.height / level.cell_side + 1);
  }
}

OrbPlan plan_for(const Shape& image, const OrbOptions& options) {
  check(image, options);
  OrbPlan plan{{},
               static_cast<std::uint32_t>(std::lround(options.scale_factor * 65536)),
               options.fast_threshold,
               checked_pattern(options.pattern.empty() ? own_orb_pattern() : options.pattern)};
  // The coarser side is computed from one pixel less, so that interpolation never reads past the finer level.
  const auto shrunk = [&](std::int64_t side) { return static_cast<int>((side - 1) * 65536 / plan.stride); };
  OrbLevel level{0, image.width, image.height, 0, 1, 0, 0, 0, 0, 0};
  while (std::ssize(plan.levels) < options.levels &&
         std::min(level.width, level.height) > 2 * kernels::orb_border) {
    level.pitch = round_up(level.width, 64);
    level.offset = plan.pyramid_bytes;
    level.first_tile = plan.tiles;
    level.first_corner = plan.corners;
    plan.levels.push_back(level);
    plan.pyramid_bytes =
        checked_count(level.offset + std::int64_t{level.pitch} * level.height, "ORB's pyramid");
    plan.tiles += kernels::orb_tiles(level.width) * kernels::orb_tiles(level.height);
    plan.corners += divide_up(level.width - 2 * kernels::orb_border, 2) *
                    divide_up(level.height - 2 * kernels::orb_border, 2);
    level.width = shrunk(level.width);
    level.height = shrunk(level.height);
    level.scale *= static_cast<float>(plan.stride) / 65536;
  }
  share_quotas(plan, options);
  return plan;
}

/// Also clears the tally.
Buffer<std::uint8_t> build_pyramid(Stream& stream, const PictureBatch& batch, const OrbPlan& plan,
                                   const Buffer<int>& tally) {
  const DeviceArray& image = batch.pictures;
  const auto length = static_cast<std::size_t>(plan.pyramid_bytes);
  Buffer<std::uint8_t> pyramid(stream, length * batch.count);
  // From that level of the first picture to that of the last.
  const auto pixels_of = [&](const OrbLevel& level) {
    return pyramid.slice(level.offset,
                         length * (batch.count - 1) + static_cast<std::size_t>(level.pitch) * level.height);
  };
  launch_over(stream, image.width(), divide_up(batch.height, 4), batch.count,
              kernels::StartOrbPyramid{.pixel = image.shape().type,
                                       .image = image,
                                       .pyramid = pyramid,
                                       .tally = tally,
                                       .width = image.width(),
                                       .height = batch.height,
                                       .channels = image.channels(),
                                       .image_pitch = element_pitch(image),
                                       .pitch = plan.levels[0].pitch,
                                       .pyramid_length = plan.pyramid_bytes,
                                       .tally_length = static_cast<int>(tally.size()) / batch.count,
                                       .scale = level_scale(image.shape().type)});
  for (std::size_t i = 1; i < plan.levels.size(); ++i) {
    const OrbLevel& level = plan.levels[i];
    launch_over(stream, level.width, divide_up(level.height, 4), batch.count,
                kernels::ShrinkOrbLevel{.fine = pixels_of(plan.levels[i - 1]),
                                        .coarse = pixels_of(level),
                                        .width = level.width,
                                        .height = level.height,
                                        .fine_pitch = plan.levels[i - 1].pitch,
                                        .pitch = level.pitch,
                                        .pyramid_length = plan.pyramid_bytes,
                                        .stride = plan.stride});
  }
  return pyramid;
}

std::vector<OrbLevel> levels_of_each(const OrbPlan& plan, int pictures) {
  std::vector<OrbLevel> levels;
  for (int picture = 0; picture < pictures; ++picture) {
    for (OrbLevel level : plan.levels) {
      level.offset += picture * plan.pyramid_bytes;
      level.first_corner += picture * plan.corners;
      levels.push_back(level);
    }
  }
  return levels;
}

std::vector<FeatureSet> orb_gpu(Stream& stream, const PictureBatch& batch, const OrbPlan& plan) {
  const int count = batch.count;
  const int level_count = static_cast<int>(plan.levels.size());
  const int tally_length = kernels::orb_tally_cells + plan.cells;
  const Buffer<int> tally(stream, count * tally_length);
  const Buffer<std::uint8_t> pyramid = build_pyramid(stream, batch, plan, tally);
  const Buffer<OrbLevel> levels(stream, levels_of_each(plan, count));
  const Buffer<kernels::Corner> corners(stream, count * plan.corners);
  const Buffer<kernels::RankedCorner> shortlist(stream, corners.size());
  const Buffer<int> chosen(stream, count * plan.capacity);
  FeatureSet set;
  set.reserve(stream, count * plan.capacity, binary_descriptor_bytes);
  set.counts = Buffer<int>(stream, 2 * count);
  const Grid tiles = linear_grid(plan.tiles);
  launch(stream, {tiles.x, tiles.y, count},
         kernels::FindCorners{.pyramid = Buffer<std::uint32_t>(pyramid),
                              .levels = levels,
                              .mask = batch.mask.shape().empty() ? pyramid : Buffer<std::uint8_t>(batch.mask),
                              .corners = corners,
                              .tally = tally,
                              .level_count = level_count,
                              .tile_count = plan.tiles,
                              .tally_length = tally_length,
                              .mask_pitch = element_pitch(batch.mask),
                              .mask_stride = batch.mask_stride(),
                              .threshold = plan.threshold});
  // The host prepares this upload while the device finds the corners.
  const Buffer<kernels::float4> pattern(stream, plan.pattern);
  // Only the device knows the counts, so a bounded number of workgroups take the corners in turn.
  launch(stream, {std::min(divide_up(plan.tiles, 32), 1024), level_count, count},
         kernels::ShortlistCorners{pyramid, levels, corners, shortlist, tally, level_count, tally_length});
  launch(stream, {std::min(plan.levels[0].quota / 6 + 8, 1024), level_count, count},
         kernels::RankCorners{levels, shortlist, tally, chosen, set.counts, level_count, tally_length,
                              plan.capacity});
  launch(stream, groups_in_turn(plan.capacity, count),
         kernels::DescribeCorners{.pyramid = pyramid,
                                  .levels = levels,
                                  .shortlist = shortlist,
                                  .chosen = chosen,
                                  .stored = set.counts,
                                  .pattern = pattern,
                                  .keypoints = Buffer<kernels::OrbKeypoint>(set.keypoints),
                                  .descriptors = set.descriptors,
                                  .level_count = level_count,
                                  .capacity = plan.capacity});
  return split_by_picture(set, count, 2);
}

}  // namespace

Features orb(Stream& stream, const DeviceArray& image, const OrbOptions& options) {
  return orb_batch(stream, image, 1, options)[0];
}

std::vector<Features> orb_batch(Stream& stream, const DeviceArray& pictures, int count,
                                const OrbOptions& options) {
  const Section section("orb");
  PictureBatch batch(pictures, count, options.mask);
  const OrbPlan plan =
      plan_for({pictures.width(), batch.height, pictures.channels(), pictures.shape().type}, options);
  if (plan.levels.empty())
    return std::vector(count, Features(stream, {}, Image({binary_descriptor_bytes, 0})));
  batch.pictures = stretch_to_white(stream, pictures, options.data_range);
  const std::int64_t bytes_each =
      plan.pyramid_bytes +
      std::int64_t{sizeof(kernels::Corner) + sizeof(kernels::RankedCorner)} * plan.corners +
      std::int64_t{sizeof(Keypoint) + binary_descriptor_bytes} * plan.capacity;
  return batch.in_parts(stream, bytes_each, [&](const PictureBatch& part) {
    return is_cpu(stream)
               ? std::vector{orb_cpu(stream, on_cpu(stream, part.pictures), on_cpu(stream, part.mask), plan)}
               : orb_gpu(stream, part, plan);
  });
}

}  // namespace pixmoor
