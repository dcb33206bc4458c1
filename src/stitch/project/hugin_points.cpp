#include "stitch/project/hugin_points.h"

#include <numeric>

#include "stitch/project/hugin_warp.h"
#include "stitch/project/layout.h"

namespace pixmoor {
namespace {

constexpr int samples_across = 16;
constexpr std::size_t max_points_per_pair = 16;

/// A photo's sampled pixels, and the cone round their directions.
struct Samples {
  explicit Samples(const WarpMap& map) : axis(normalized(map.camera.axis())) {
    for (const Point pixel : sample_pixels(map.camera, samples_across)) {
      sightings.push_back({map.ray(pixel), pixel});
      half_angle = std::max(half_angle, angle_to(sightings.back().direction));
    }
  }
  double angle_to(Vector3 direction) const {
    return std::atan2(length(cross(axis, direction)), dot(axis, direction));
  }

  Vector3 axis;
  double half_angle = 0;
  std::vector<Sighting> sightings;
};

/// For each photo, a number that it shares with all those that the pairs connect it to.
std::vector<int> groups_of(std::size_t photos, std::span<const PhotoPair> pairs) {
  std::vector<int> groups(photos);
  std::iota(groups.begin(), groups.end(), 0);
  for (const PhotoPair& pair : pairs) {
    const int from = groups[pair.b];
    const int to = groups[pair.a];
    if (from != to) std::ranges::replace(groups, from, to);
  }
  return groups;
}

std::vector<ControlPoint> points_seen_by(const WarpMap& map, std::span<const Sighting> sightings) {
  std::vector<ControlPoint> seen;
  for (const auto& [direction, pixel] : sightings) {
    const std::optional<Point> other = map.project(direction);
    if (other && map.camera.contains(*other)) seen.push_back({pixel, *other});
  }
  // The first and the last are kept, so that they do not all fall into one column of the samples.
  std::vector<ControlPoint> spread(std::min(seen.size(), max_points_per_pair));
  for (std::size_t i = 0; i < spread.size(); ++i)
    spread[i] = seen[i * (seen.size() - 1) / std::max<std::size_t>(spread.size() - 1, 1)];
  return spread;
}

}  // namespace

std::vector<PhotoPair> connecting_points(const Layout& layout) {
  std::vector<PhotoPair> pairs = layout.control_points;
  for (PhotoPair& pair : pairs)
    std::erase_if(pair.points, [](const ControlPoint& point) { return point.kind == PointKind::candidate; });
  std::erase_if(pairs, [](const PhotoPair& pair) { return pair.points.empty(); });
  const std::vector<int> groups = groups_of(layout.photos.size(), pairs);
  if (std::ranges::count(groups, groups.front()) == std::ssize(groups)) return pairs;

  std::vector<WarpMap> maps;
  for (const Camera& camera : cameras_of(layout))
    maps.push_back({camera, layout.photos[maps.size()].displacement});
  const std::vector<Samples> samples(maps.begin(), maps.end());
  for (int a = 0; a < std::ssize(maps); ++a) {
    for (int b = a + 1; b < std::ssize(maps); ++b) {
      if (groups[a] == groups[b] ||
          samples[a].angle_to(samples[b].axis) > samples[a].half_angle + samples[b].half_angle)
        continue;
      // A small photo may lie between the samples of a large one.
      const auto [small, large] =
          samples[a].half_angle <= samples[b].half_angle ? std::pair(a, b) : std::pair(b, a);
      PhotoPair pair{small, large, points_seen_by(maps[large], samples[small].sightings)};
      if (!pair.points.empty()) pairs.push_back(std::move(pair));
    }
  }
  return pairs;
}

}  // namespace pixmoor
