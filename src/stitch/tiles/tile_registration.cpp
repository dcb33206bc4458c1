#include "stitch/tiles/tile_registration.h"

#include "base/median.h"

namespace pixmoor {
namespace {

bool is_shift(const TwoViewGeometry& geometry) {
  std::vector<double> across;
  std::vector<double> down;
  for (const int i : geometry.inliers) {
    across.push_back(geometry.matches[i].a.x - geometry.matches[i].b.x);
    down.push_back(geometry.matches[i].a.y - geometry.matches[i].b.y);
  }
  const Point shift{median_of(across), median_of(down)};
  std::vector<double> errors;
  for (const int i : geometry.inliers) {
    const Correspondence& match = geometry.matches[i];
    errors.push_back(std::sqrt(squared_distance(match.a, {match.b.x + shift.x, match.b.y + shift.y})));
  }
  return median_of(errors) < 0.25;
}

}  // namespace

bool register_tiles(Stream& /*stream*/, PhotoStore& /*store*/, std::span<const int> photos,
                    const StitchOptions& options, StageTimer& /*stages*/,
                    std::vector<TwoViewGeometry>& geometries) {
  return options.model == Model::flat &&
         connected_groups(static_cast<int>(photos.size()), geometries).size() == 1 &&
         std::ranges::all_of(geometries, [](const TwoViewGeometry& geometry) {
           return geometry.inliers.empty() || is_shift(geometry);
         });
}

}  // namespace pixmoor
