#include "stitch/registration/photo_pairs.h"

#include <map>

#include "base/parallel.h"

namespace pixmoor {
namespace {

// One point leaves a photo free to turn about it.
constexpr int least_inliers = 2;

void add_points(TwoViewGeometry& geometry, std::span<const ControlPoint> points, bool is_reversed) {
  geometry.matches.reserve(geometry.matches.size() + points.size());
  for (const ControlPoint& point : points) {
    const int index = static_cast<int>(geometry.matches.size());
    if (point.kind != PointKind::candidate) geometry.inliers.push_back(index);
    if (point.kind == PointKind::manual) geometry.manual.push_back(index);
    Correspondence& match = geometry.matches.emplace_back(point.a, point.b, point.sigma_px, point.ambiguity);
    if (is_reversed) std::swap(match.a, match.b);
  }
}

}  // namespace

PhotoPair photo_pair_of(const TwoViewGeometry& geometry, std::span<const int> places) {
  PhotoPair pair{places[geometry.a], places[geometry.b], {}, geometry.photometric_score};
  pair.points.reserve(geometry.matches.size());
  for (const Correspondence& match : geometry.matches)
    pair.points.push_back({match.a, match.b, PointKind::candidate, match.sigma, match.ambiguity});
  for (const int i : geometry.inliers) pair.points[i].kind = PointKind::inlier;
  for (const int i : geometry.manual) pair.points[i].kind = PointKind::manual;
  return pair;
}

std::vector<std::vector<int>> verified_neighbours(std::span<const PhotoPair> pairs,
                                                  std::span<const int> places) {
  std::map<std::pair<int, int>, int> inliers;
  for (const PhotoPair& pair : pairs) {
    int& count = inliers[std::minmax(places[pair.a], places[pair.b])];
    for (std::size_t i = 0; i < pair.points.size() && count < least_inliers; ++i)
      count += pair.points[i].kind != PointKind::candidate ? 1 : 0;
  }
  std::vector<std::vector<int>> neighbours(places.size());
  for (const auto& [photos, count] : inliers) {
    if (count < least_inliers) continue;
    neighbours[photos.first].push_back(photos.second);
    neighbours[photos.second].push_back(photos.first);
  }
  return neighbours;
}

std::vector<TwoViewGeometry> geometries_of(std::span<const PhotoPair> pairs, std::span<const int> places) {
  std::vector<TwoViewGeometry> geometries;
  std::map<std::pair<int, int>, std::size_t> index_of;
  std::vector<std::vector<const PhotoPair*>> sources;
  for (const PhotoPair& pair : pairs) {
    const int a = places[pair.a];
    const int b = places[pair.b];
    if (a < 0 || b < 0) continue;
    const auto [entry, is_new] = index_of.try_emplace(std::minmax(a, b), geometries.size());
    if (is_new) geometries.push_back({a, b, {}, {}, pair.photometric_score});
    (is_new ? sources.emplace_back() : sources[entry->second]).push_back(&pair);
  }
  parallel_for(static_cast<int>(geometries.size()), [&](int i) {
    TwoViewGeometry& geometry = geometries[i];
    for (const PhotoPair* pair : sources[i])
      add_points(geometry, pair->points, geometry.a != places[pair->a]);
    if (std::ssize(geometry.inliers) < least_inliers) geometry.inliers.clear();
  });
  return geometries;
}

}  // namespace pixmoor
