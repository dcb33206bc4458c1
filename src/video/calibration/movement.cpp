#include "video/calibration/movement.h"

#include "base/median.h"

namespace pixmoor {
namespace {

/// The median step from where the cameras put a pair's inliers to where they were seen.
std::optional<Point> usual_miss(const TwoViewGeometry& pair, std::span<const Camera> cameras) {
  constexpr std::size_t fewest = 12;
  std::vector<double> across;
  std::vector<double> down;
  for (const int inlier : pair.inliers) {
    const Correspondence& match = pair.matches[inlier];
    const std::optional<Point> expected = cameras[pair.b].project(cameras[pair.a].ray(match.a));
    if (!expected) continue;
    across.push_back(match.b.x - expected->x);
    down.push_back(match.b.y - expected->y);
  }
  if (across.size() < fewest) return std::nullopt;
  return Point{median_of(across), median_of(down)};
}

}  // namespace

// A poor lens model or a still scene's parallax misses by the same step at every moment, so only differences
// between moments count.
std::optional<RigCalibration::Movement> find_movement(std::span<const Camera> cameras,
                                                      std::span<const TwoViewGeometry> pairs) {
  constexpr double least_pixels = 2;
  constexpr double least_diagonals = 0.003;
  std::vector<std::optional<Point>> misses;
  for (const TwoViewGeometry& pair : pairs) misses.push_back(usual_miss(pair, cameras));
  std::optional<RigCalibration::Movement> most;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const double least = std::max(least_pixels, least_diagonals * cameras[pairs[i].b].diagonal());
    for (std::size_t k = 0; k < i; ++k) {
      if (!misses[i] || !misses[k] || pairs[i].a != pairs[k].a || pairs[i].b != pairs[k].b) continue;
      const double pixels = std::sqrt(squared_distance(*misses[i], *misses[k]));
      if (pixels > least && (!most || pixels > most->pixels)) most = {pairs[i].a, pairs[i].b, pixels};
    }
  }
  return most;
}

}  // namespace pixmoor
