#include "stitch/matching/photo_features.h"

#include "features/matching/match.h"
#include "imgproc/geometry/shrink.h"
namespace pixmoor {
namespace {

// Bounds the device memory that matching takes: the queries of one batch.
constexpr std::size_t queries_per_batch = std::size_t{1} << 20;
// Features hold a copy of their photo until their count is read back, so only this many may be pending.
constexpr std::size_t max_pending = 8;
// With this many features, a pair costs a sixtieth of a full match.
constexpr int preemptive_features = 256;

/// Matches the pairs in batches, and calls `use(batch, matches)` for each batch.
template <class Use>
void in_batches(Stream& stream, std::span<const Features> features, std::span<const FeaturePair> pairs,
                const MatchOptions& options, const Use& use) {
  std::size_t largest = MATCH_QUERIES;
  for (const Features& set : features) largest = std::max<std::size_t>(largest, set.size(stream));
  const std::size_t per_batch = queries_per_batch / largest / (options.cross_check ? 2 : 1);
  for (std::size_t first = 0; first < pairs.size(); first += per_batch) {
    const auto batch = pairs.subspan(first, std::min(per_batch, pairs.size() - first));
    use(batch, match(stream, features, batch, options));
  }
}

}  // namespace

PhotoFeatures detect_features(Stream& stream, const DeviceArray& photo, FeatureKind kind,
                              const DetectorOptions& detector) {
  const double pixels = 1.0 * photo.width() * photo.height();
  const int factor = std::max(1, static_cast<int>(std::ceil(std::sqrt(pixels / detector.working_pixels))));
  const Shape shape{std::max(1, photo.width() / factor), std::max(1, photo.height() / factor),
                    photo.channels(), photo.shape().type};
  const Point scale{1.0 * shape.width / photo.width(), 1.0 * shape.height / photo.height()};
  const DeviceArray shrunk = shrink(stream, photo, shape);
  if (kind == FeatureKind::orb) {
    // An ORB corner tells less than a SIFT keypoint, so twice as many are taken. They are spread out, or they
    // would crowd in the most textured part.
    const OrbOptions options{
        .max_features = 2 * detector.max_features, .fast_threshold = detector.fast_threshold, .spread = true};
    return {orb(stream, shrunk, options), scale, 1.0 * factor, {}, orb_size_per_sigma};
  }
  const SiftOptions options{.max_features = detector.max_features,
                            .contrast_threshold = detector.contrast_threshold,
                            .double_image = 4 * pixels <= detector.working_pixels};
  return {sift(stream, shrunk, options), scale, options.double_image ? 0.5 : factor, {}, sift_size_per_sigma};
}

std::vector<Correspondence> correspondences(const std::vector<Match>& matches, const PhotoFeatures& a,
                                            const PhotoFeatures& b) {
  const auto position = [](const Keypoint& keypoint, const PhotoFeatures& photo) {
    return Point{rescaled(keypoint.x, 1 / photo.scale.x), rescaled(keypoint.y, 1 / photo.scale.y)};
  };
  // A blob's centre is less certain the larger it is.
  const auto variance = [](const Keypoint& keypoint, const PhotoFeatures& photo) {
    return std::pow(photo.finest_pixel / 2, 2) +
           std::pow(keypoint.size / photo.scale.x / photo.size_per_sigma, 2);
  };
  std::vector<Correspondence> points;
  points.reserve(matches.size());
  for (const Match& match : matches) {
    const Keypoint& from = a.keypoints[match.query];
    const Keypoint& to = b.keypoints[match.train];
    points.push_back({position(from, a), position(to, b), std::sqrt(variance(from, a) + variance(to, b)),
                      match.second_distance > 0 ? match.distance / match.second_distance : 1});
  }
  return points;
}

std::vector<PhotoFeatures> find_features(Stream& stream, PhotoStore& store, std::span<const int> photos,
                                         FeatureKind kind, const DetectorOptions& detector,
                                         const std::function<void(double)>& on_photo) {
  std::vector<PhotoFeatures> found;
  std::vector<Features> pending;
  const auto read_pending = [&] {
    auto next = found.end() - std::ssize(pending);
    for (std::vector<Keypoint>& keypoints : read_keypoints(stream, pending))
      (next++)->keypoints = std::move(keypoints);
    pending.clear();
  };
  store.visit(stream, photos, [&](int, const DevicePhoto& photo) {
    on_photo(static_cast<double>(found.size()) / static_cast<double>(photos.size()));
    found.push_back(detect_features(stream, photo.pixels, kind, detector));
    pending.push_back(found.back().features);
    if (pending.size() == max_pending) read_pending();
  });
  if (!pending.empty()) read_pending();
  return found;
}

std::vector<TwoViewGeometry> match_photos(Stream& stream, std::span<const PhotoFeatures> photos,
                                          std::span<const FeaturePair> pairs, const MatchOptions& options) {
  std::vector<Features> features;
  for (const PhotoFeatures& photo : photos) features.push_back(photo.features);
  std::vector<TwoViewGeometry> geometries;
  in_batches(
      stream, features, pairs, options, [&](std::span<const FeaturePair> batch, const Matches& matches) {
        for (int i = 0; i < std::ssize(batch); ++i) {
          const auto [a, b] = batch[i];
          geometries.push_back({a, b, correspondences(matches.read(stream, i), photos[a], photos[b]), {}});
        }
      });
  return geometries;
}

std::vector<int> score_pairs(Stream& stream, std::span<const PhotoFeatures> photos,
                             std::span<const FeaturePair> pairs) {
  std::vector<Features> features;
  for (const PhotoFeatures& photo : photos)
    features.push_back(strongest(stream, photo.features, preemptive_features));
  std::vector<int> scores;
  in_batches(stream, features, pairs, {.ratio = 0.7F}, [&](auto /*batch*/, const Matches& matches) {
    std::ranges::copy(count_matches(stream, matches), std::back_inserter(scores));
  });
  return scores;
}

std::vector<Image> fetch_strongest_descriptors(Stream& stream, std::span<const PhotoFeatures> photos) {
  std::vector<Image> fetched(photos.size());
  for (std::size_t i = 0; i < photos.size(); ++i) {
    if (photos[i].keypoints.empty()) continue;
    const DeviceArray descriptors =
        strongest(stream, photos[i].features, preemptive_features).descriptors(stream);
    download(stream, descriptors, fetched[i] = Image(descriptors.shape()));
  }
  stream.synchronize();
  return fetched;
}

}  // namespace pixmoor
