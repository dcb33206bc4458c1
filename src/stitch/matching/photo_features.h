// The features of photos, found at sizes that suit registration, and the matches between them.
#pragma once

#include "estimators/match_graph.h"
#include "pixmoor/features.h"
#include "pixmoor/stage_options.h"
#include "stitch/photo_store.h"

namespace pixmoor {

struct PhotoFeatures {
  Features features;
  Point scale;          ///< The factor from the photo's coordinates to the keypoints'.
  double finest_pixel;  ///< A pixel of the first octave, in the photo's pixels.
  std::vector<Keypoint> keypoints;
  double size_per_sigma;  ///< A keypoint's size over the error of its position.
};

inline constexpr double sift_size_per_sigma = 16;
inline constexpr double orb_size_per_sigma = 64;

/// Enqueues the detection of one photo's features. It leaves `keypoints` empty, for the caller to read back.
PhotoFeatures detect_features(Stream& stream, const DeviceArray& photo, FeatureKind kind,
                              const DetectorOptions& detector);

/// Converts matches to pairs of points in the full-size photos' pixels, with their uncertainty.
std::vector<Correspondence> correspondences(const std::vector<Match>& matches, const PhotoFeatures& a,
                                            const PhotoFeatures& b);

/// Detects the features of each photo that the store does not refuse, and reads their keypoints back, which
/// synchronises the stream. `on_photo` is given the fraction that is done.
std::vector<PhotoFeatures> find_features(Stream& stream, PhotoStore& store, std::span<const int> photos,
                                         FeatureKind kind, const DetectorOptions& detector,
                                         const std::function<void(double)>& on_photo);

/// Matches the features of each pair. The results have putative matches, and no inliers yet.
std::vector<TwoViewGeometry> match_photos(Stream& stream, std::span<const PhotoFeatures> photos,
                                          std::span<const FeaturePair> pairs, const MatchOptions& options);

/// Preemptive matching: for each pair, how many of their few strongest features match.
std::vector<int> score_pairs(Stream& stream, std::span<const PhotoFeatures> photos,
                             std::span<const FeaturePair> pairs);

/// The descriptors of those features, on the host.
std::vector<Image> fetch_strongest_descriptors(Stream& stream, std::span<const PhotoFeatures> photos);

}  // namespace pixmoor
