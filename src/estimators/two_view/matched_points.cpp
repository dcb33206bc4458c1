// Robust geometry of features and matches that lie on a device.
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "features/feature_set.h"
#include "features/matching/match.h"
#include "pixmoor/geometry.h"

namespace pixmoor {
namespace {

std::vector<Correspondence> join(const std::vector<Match>& matches, const std::vector<Keypoint>& query,
                                 const std::vector<Keypoint>& train, bool is_binary) {
  // A keypoint's centre is less certain the larger it is. ORB's size is that of its whole patch.
  const double size_per_sigma = is_binary ? 60 : 20;
  constexpr double least_sigma = 0.2;
  std::vector<Correspondence> points;
  points.reserve(matches.size());
  for (const Match& match : matches) {
    const Keypoint& a = query[match.query];
    const Keypoint& b = train[match.train];
    const double spread = (a.size * a.size + b.size * b.size) / (size_per_sigma * size_per_sigma);
    points.push_back({{a.x, a.y},
                      {b.x, b.y},
                      std::sqrt(least_sigma * least_sigma + spread),
                      match.second_distance > 0 ? match.distance / match.second_distance : 1});
  }
  return points;
}

}  // namespace

std::vector<Correspondence> matched_points(Stream& stream, const Matches& matches, int pair) {
  const std::vector<Match> found = matches.read(stream, pair);
  const MatchBatch& batch = MatchBatch::of(matches);
  const auto [query, train] = batch.pairs[pair];
  const KeypointLists keypoints =
      read_keypoints(stream, std::vector{batch.features[query], batch.features[train]});
  return join(found, keypoints[0], keypoints[1], batch.is_binary);
}

Geometry fit_geometry(Stream& stream, const Matches& matches, const GeometryOptions& options, int pair) {
  return fit_geometry(matched_points(stream, matches, pair), options);
}

Geometry fit_geometry(Stream& stream, const Features& a, const Features& b, const GeometryOptions& options) {
  return fit_geometry(stream, match(stream, a, b), options);
}

std::vector<Geometry> fit_geometries(Stream& stream, const Matches& matches, const GeometryOptions& options,
                                     std::span<const CameraPair> cameras) {
  const KeypointLists keypoints = read_with_keypoints(stream, matches);
  const MatchBatch& batch = MatchBatch::of(matches);
  std::vector<std::vector<Correspondence>> pairs;
  for (const auto& [query, train] : batch.pairs) {
    pairs.push_back(join(matches.read(stream, static_cast<int>(pairs.size())), keypoints[query],
                         keypoints[train], batch.is_binary));
  }
  return fit_geometries(pairs, options, cameras);
}

}  // namespace pixmoor
