#include "stitch/registration.h"

#include "features/feature_set.h"
#include "imgproc/shrink.h"
#include "runtime/parallel.h"

namespace pixmoor {
namespace {

// The most pixels in the first octave. Hundreds of matches average out what finer detail would add.
constexpr double working_pixels = 2.0e6;
constexpr int features_per_photo = 2000;
// Half of SIFT's default, since the cap already drops the weak where there are enough.
constexpr float contrast_threshold = 0.02F;
// How far a match may lie from a pair's homography, in diagonals. It must allow for lens distortion.
constexpr double inlier_threshold = 0.0025;
// Bounds the device memory that matching takes.
constexpr std::size_t pairs_per_batch = 1024;

std::vector<Correspondence> correspondences(const std::vector<Match>& matches, const RegistrationFeatures& a,
                                            const std::vector<Keypoint>& in_a, const RegistrationFeatures& b,
                                            const std::vector<Keypoint>& in_b) {
  const auto position = [](const Keypoint& keypoint, const RegistrationFeatures& photo) {
    return Point{unshrunk(keypoint.x, photo.shrink), unshrunk(keypoint.y, photo.shrink)};
  };
  // A blob's centre is less certain the larger it is.
  const auto variance = [](const Keypoint& keypoint, const RegistrationFeatures& photo) {
    return std::pow(photo.finest_pixel / 2, 2) +
           std::pow(keypoint.size * static_cast<double>(photo.shrink) / 16, 2);
  };
  std::vector<Correspondence> points;
  points.reserve(matches.size());
  for (const Match& match : matches) {
    const Keypoint& from = in_a[match.query];
    const Keypoint& to = in_b[match.train];
    points.push_back({position(from, a), position(to, b), std::sqrt(variance(from, a) + variance(to, b)),
                      match.distance / match.second_distance});
  }
  return points;
}

std::vector<std::vector<Match>> match_pairs(Stream& stream, std::span<const Features> features,
                                            std::span<const FeaturePair> pairs) {
  std::vector<std::vector<Match>> lists;
  for (std::size_t first = 0; first < pairs.size(); first += pairs_per_batch) {
    const auto batch = pairs.subspan(first, std::min(pairs_per_batch, pairs.size() - first));
    const Matches matches = match(stream, features, batch);
    for (int i = 0; i < std::ssize(batch); ++i) lists.push_back(matches.read(stream, i));
  }
  return lists;
}

}  // namespace

RegistrationFeatures find_registration_features(Stream& stream, const DeviceArray& photo) {
  const double pixels = 1.0 * photo.width() * photo.height();
  const int shrink = std::max(1, static_cast<int>(std::ceil(std::sqrt(pixels / working_pixels))));
  SiftOptions options;
  options.max_features = features_per_photo;
  options.contrast_threshold = contrast_threshold;
  options.double_image = 4 * pixels <= working_pixels;
  return {sift(stream, shrink_to_rgb(stream, photo, shrink), options), shrink,
          options.double_image ? 0.5 : shrink};
}

std::vector<Link> link_photos(Stream& stream, std::span<const RegistrationFeatures> photos,
                              std::span<const Camera> cameras, Stages& stages) {
  std::vector<Features> features;
  std::vector<FeaturePair> pairs;
  for (int b = 0; b < std::ssize(photos); ++b) {
    features.push_back(photos[b].features);
    for (int a = 0; a < b; ++a) pairs.push_back({a, b});
  }
  const std::vector<std::vector<Keypoint>> keypoints = read_keypoints(stream, features);
  stages.begin("match", 0.4);
  const std::vector<std::vector<Match>> matches = match_pairs(stream, features, pairs);

  stages.begin("verify", 0.55);
  std::vector<Link> links(pairs.size());
  parallel_for(static_cast<int>(pairs.size()), [&](int i) {
    const auto [a, b] = pairs[i];
    std::vector<Correspondence> points =
        correspondences(matches[i], photos[a], keypoints[a], photos[b], keypoints[b]);
    const double threshold = std::max(2.0, inlier_threshold * cameras[b].diagonal());
    const std::optional<Homography> overlap = verify_overlap(points, cameras[a], cameras[b], threshold);
    links[i] = {a, b, std::move(points), overlap ? overlap->inliers : std::vector<int>()};
  });
  return links;
}

}  // namespace pixmoor
