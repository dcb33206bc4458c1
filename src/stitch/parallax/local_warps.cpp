#include "stitch/parallax/local_warps.h"

#include <Eigen/LU>

#include "base/parallel.h"
#include "stitch/parallax/multilevel_spline.h"

namespace pixmoor {
namespace {

// Five lattices, from a quarter of the diagonal to a 64th. None may stretch by more than a third.
constexpr SplineOptions warp_splines{4, 5, 0.16};
// No part of a photo is stretched or squeezed by more than this, so none folds.
constexpr double max_strain = 0.45;

// A piece of an upright that leans by 4 degrees counts as much as a step of a pixel.
constexpr float upright_weight = 200;

// A broken edge shows more the further its ends are apart. In cobbles or leaves a break soon shows no more,
// and then closing it is not worth leaning a house.
double importance_of(const SeamPoint& point) {
  constexpr double texture_shift = 20;  // in working pixels
  constexpr double edge_importance = 4;
  const Eigen::Matrix2d& weight = point.weight;
  const double coherence =
      std::hypot(weight(0, 0) - weight(1, 1), 2 * weight(0, 1)) / (weight.trace() + 1e-9);
  const double edge = std::clamp((coherence - 0.5) / 0.3, 0.0, 1.0);
  return std::lerp(1 / (1 + point.shift.squaredNorm() / (texture_shift * texture_shift)), edge_importance,
                   edge * edge);
}

/// Scales a grid down if it strains too much, and rounds it so that a file holds it exactly. One that moves
/// nothing becomes empty.
void finish(DisplacementGrid& grid, const Camera& camera) {
  const Point scale{(grid.width - 1.0) / camera.width, (grid.height - 1.0) / camera.height};
  double largest = 1e-9;
  for (int y = 0; y + 1 < grid.height; ++y) {
    for (int x = 0; x + 1 < grid.width; ++x) {
      largest = std::max(largest, squared_distance(grid.at(x + 1, y), grid.at(x, y)) * scale.x * scale.x +
                                      squared_distance(grid.at(x, y + 1), grid.at(x, y)) * scale.y * scale.y);
    }
  }
  const double factor = std::min(1.0, max_strain / std::sqrt(largest));
  const auto rounded = [&](double offset) {
    return std::rint(factor * offset * warp_steps) / warp_steps + 0.0;
  };
  for (Point& offset : grid.cells) offset = {rounded(offset.x), rounded(offset.y)};
  if (std::ranges::all_of(grid.cells, [](Point offset) { return offset == Point(); })) grid = {};
}

}  // namespace

std::vector<DisplacementGrid> fit_local_warps(std::span<const WarpMap> maps, std::span<SeamPoint> points,
                                              std::span<const Upright> uprights) {
  std::vector<SeamConstraint<2>> constraints;
  for (const SeamPoint& point : points) {
    constraints.push_back(
        {{point.view(0), point.view(1)},
         point.pixels,
         {point.to_photo[0].inverse().cast<float>(), -point.to_photo[1].inverse().cast<float>()},
         (importance_of(point) * point.weight).cast<float>(),
         point.shift.cast<float>(),
         static_cast<float>(point.first_share)});
  }
  std::vector<SlopeConstraint<2>> slopes;
  for (const auto& [view, pixel, along] : uprights) {
    const FieldValue<2> normal(-along.y, along.x);
    slopes.push_back({view, pixel, along, upright_weight * normal * normal.transpose()});
  }
  const std::vector<Raster<FieldValue<2>>> fields = fit_splines<2>(maps, constraints, warp_splines, slopes);
  std::vector<DisplacementGrid> grids(maps.size());
  parallel_for(static_cast<int>(grids.size()), [&](int photo) {
    grids[photo] = {fields[photo].width, fields[photo].height};
    for (const FieldValue<2>& offset : fields[photo].cells)
      grids[photo].cells.push_back({offset.x(), offset.y()});
    finish(grids[photo], maps[photo].camera);
  });
  for (SeamPoint& point : points) point.shift += shift_by(grids, maps, point);
  return grids;
}

Eigen::Vector2d shift_by(std::span<const DisplacementGrid> warps, std::span<const WarpMap> maps,
                         const SeamPoint& point) {
  if (warps.empty()) return Eigen::Vector2d::Zero();
  const auto move = [&](int side) -> Eigen::Vector2d {
    const Point offset =
        offset_at(warps[point.view(side)], maps[point.view(side)].camera, point.pixels[side]);
    return point.to_photo[side].inverse() * Eigen::Vector2d(offset.x, offset.y);
  };
  return move(0) - move(1);
}

}  // namespace pixmoor
