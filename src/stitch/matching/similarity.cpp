// The feature-based similarity of pixmoor/compare.h: sqrt(inliers / features), where the inliers are SIFT
// matches that fit one homography, and the features are counted in the picture that has fewer at their common
// scale.
#include "estimators/match_graph.h"
#include "features/feature_set.h"
#include "imgproc/arguments.h"
#include "pixmoor/compare.h"

namespace pixmoor {
namespace {

/// Downscales a large picture, whose extra pixels would add time and noise without raising the score.
DeviceArray at_working_size(Stream& stream, const DeviceArray& picture) {
  constexpr double most_pixels = 2.1e6;
  const double scale = std::sqrt(most_pixels / picture.width() / picture.height());
  if (scale >= 1) return picture;
  const auto scaled = [&](int side) { return std::max(static_cast<int>(std::lround(side * scale)), 1); };
  return resize(stream, picture, {scaled(picture.width()), scaled(picture.height())}, Interpolation::area);
}

/// Counts the keypoints that would still be large enough to detect if the picture were scaled by `scale`.
double count_visible(const std::vector<Keypoint>& keypoints, double scale) {
  constexpr double least_size = 1.8;
  return static_cast<double>(std::ranges::count_if(
      keypoints, [&](const Keypoint& one) { return scale >= 1 || one.size * scale >= least_size; }));
}

}  // namespace

double similarity(Stream& stream, const DeviceArray& a, const DeviceArray& b, double data_range) {
  require_picture(a.shape(), "a");
  require_picture(b.shape(), "b");
  if (a.shape().empty() || b.shape().empty()) return 0;
  // Identical pictures must score 1 even if they have no features.
  if (a.shape() == b.shape() && psnr(stream, a, b, data_range) > 300) return 1;
  const std::array pictures{at_working_size(stream, a), at_working_size(stream, b)};
  const SiftOptions options{.data_range = data_range};
  const std::array features{sift(stream, pictures[0], options), sift(stream, pictures[1], options)};
  const std::vector<std::vector<Keypoint>> keypoints = read_keypoints(stream, features);
  const std::vector<Match> matches =
      match(stream, features[0], features[1], {.cross_check = true}).read(stream);
  std::vector<Correspondence> points;
  for (const Match& found : matches) {
    const Keypoint& from = keypoints[0][found.query];
    const Keypoint& to = keypoints[1][found.train];
    points.push_back({{from.x, from.y}, {to.x, to.y}, 1, found.distance / found.second_distance});
  }
  constexpr double threshold_px = 3;
  const std::optional<Homography> homography =
      verify_overlap(points, {pictures[0].width(), pictures[0].height()},
                     {pictures[1].width(), pictures[1].height()}, threshold_px);
  if (!homography) return 0;
  std::vector<double> scales;
  for (const int i : homography->inliers)
    scales.push_back(keypoints[1][matches[i].train].size / keypoints[0][matches[i].query].size);
  std::ranges::sort(scales);
  const double scale = scales[scales.size() / 2];
  const auto inliers = static_cast<double>(scales.size());
  return std::sqrt(inliers / std::max(inliers, std::min(count_visible(keypoints[0], scale),
                                                        count_visible(keypoints[1], 1 / scale))));
}

}  // namespace pixmoor
