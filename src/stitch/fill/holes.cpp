#include "stitch/fill/holes.h"

#include <map>

#include "base/integer_math.h"
#include "base/parallel.h"

namespace pixmoor {
namespace {

using kernels::fill_index;
using kernels::FillLevel;
using kernels::float4;

/// Replaces each w by the signed distance to the other kind of cell, by the chamfer transform.
void measure_depths(std::vector<float4>& cells, const FillLevel& level) {
  constexpr float far_away = 1e4F;
  for (float4& cell : cells) cell.w = cell.w > 0 ? -far_away : far_away;
  // A second round carries the distances across the wrap.
  for (int pass = 0; pass < (level.wraps != 0 ? 4 : 2); ++pass) {
    const int step = pass % 2 == 0 ? 1 : -1;
    for (int y = step > 0 ? 0 : level.height - 1; y >= 0 && y < level.height; y += step) {
      for (int x = step > 0 ? 0 : level.width - 1; x >= 0 && x < level.width; x += step) {
        float& depth = cells[y * level.width + x].w;
        const bool is_inside = x > 0 && x + 1 < level.width && y > 0 && y + 1 < level.height;
        float least = std::abs(depth);
        for (const auto [dx, dy] : {std::array{-1, 0}, {-1, -1}, {0, -1}, {1, -1}}) {
          const int column = x + dx * step;
          const int row = y + dy * step;
          const float other =
              cells[is_inside ? row * level.width + column : fill_index(level, column, row)].w;
          least = std::min(least, (other * depth > 0 ? std::abs(other) : 0) + (dx * dy != 0 ? 1.41F : 1.0F));
        }
        depth = std::copysign(least, depth);
      }
    }
  }
}

Vector3 place_of(const Canvas& canvas, double x, double y) {
  const Vector3 direction = canvas.direction(x, y);
  return canvas.projection == Projection::planar ? direction : normalized(direction);
}

/// The mean colour of the seen cells round one, and in w their variance.
float4 colour_round(const Holes& holes, int x, int y, int radius) {
  float4 sum{};
  float squares = 0;
  for (int row = y - radius; row <= y + radius; ++row) {
    for (int column = x - radius; column <= x + radius; ++column) {
      const float4 cell = holes.cells[fill_index(holes.level, column, row)];
      if (cell.w > 0) continue;
      sum = kernels::add_colour(sum, cell, 1);
      squares += cell.x * cell.x + cell.y * cell.y + cell.z * cell.z;
    }
  }
  const float4 mean{sum.x / sum.w, sum.y / sum.w, sum.z / sum.w, 0};
  return {mean.x, mean.y, mean.z,
          std::max(0.0F, squares / sum.w - mean.x * mean.x - mean.y * mean.y - mean.z * mean.z)};
}

/// Makes one sample of the edge within each square of `side` cells.
void sample_edge(Holes& holes, const Canvas& canvas, std::span<const int> rim, int side) {
  struct Stretch {
    std::vector<int> cells;
    Vector3 inwards;
  };
  std::map<int, Stretch> stretches;
  const FillLevel& level = holes.level;
  for (const int index : rim) {
    const int x = index % level.width;
    const int y = index / level.width;
    Stretch& stretch = stretches[y / side * level.width + x / side];
    stretch.cells.push_back(index);
    const Vector3 across = place_of(canvas, x + 0.5, y) - place_of(canvas, x - 0.5, y);
    const Vector3 down = place_of(canvas, x, y + 0.5) - place_of(canvas, x, y - 0.5);
    const auto is_hole = [&](int dx, int dy) {
      return holes.cells[fill_index(level, x + dx, y + dy)].w > 0 ? 1 : 0;
    };
    const double ratio = length(across) / length(down);
    stretch.inwards = stretch.inwards + across * ((is_hole(1, 0) - is_hole(-1, 0)) / ratio) +
                      down * ((is_hole(0, 1) - is_hole(0, -1)) * ratio);
  }
  for (const auto& [square, stretch] : stretches) {
    const int middle = stretch.cells[stretch.cells.size() / 2];
    const int x = middle % level.width;
    const int y = middle / level.width;
    const float4 colour = colour_round(holes, x, y, side / 2 + 1);
    // Plain sky counts for more than the trees and roofs that reach into it.
    constexpr double plain_variance = 0.002;
    const Vector3 inwards =
        stretch.inwards * (0.1 + plain_variance / (plain_variance + colour.w)) + Vector3{1e-9, 0, 0};
    const Vector3 place = place_of(canvas, x, y);
    const auto single = [](double value) { return static_cast<float>(value); };
    holes.edge.push_back({{single(place.x), single(place.y), single(place.z)},
                          {single(inwards.x), single(inwards.y), single(inwards.z)},
                          {colour.x, colour.y, colour.z}});
  }
}

}  // namespace

Holes find_holes(std::vector<float4> colours, const Canvas& canvas) {
  Holes holes;
  const FillLevel& level = holes.level = {canvas.width, canvas.height, canvas.wraps ? 1 : 0, 1};
  holes.cells = std::move(colours);
  measure_depths(holes.cells, level);
  std::vector<int> rim;
  for (int i = 0; i < std::ssize(holes.cells); ++i) {
    if (holes.cells[i].w == -1) rim.push_back(i);
    if (holes.cells[i].w > 0) ++holes.share;
  }
  holes.share /= static_cast<double>(holes.cells.size());
  constexpr int usual_samples = 1500;
  const int side = std::max(kernels::smooth_cell, static_cast<int>(rim.size()) / usual_samples);
  sample_edge(holes, canvas, rim, side);
  holes.edge_spacing = static_cast<float>(side * canvas.step.y);

  const Canvas coarse = canvas.resampled(divide_up(canvas.width, kernels::smooth_cell),
                                         divide_up(canvas.height, kernels::smooth_cell));
  holes.coarse = {coarse.width, coarse.height, level.wraps, kernels::smooth_cell};
  holes.places.resize(coarse.whole().area());
  parallel_for(coarse.height, [&](int y) {
    for (int x = 0; x < coarse.width; ++x) {
      const int index = fill_index(level, (2 * x + 1) * level.width / (2 * coarse.width),
                                   (2 * y + 1) * level.height / (2 * coarse.height));
      if (holes.cells[index].w < -3 * kernels::smooth_cell) continue;
      const Vector3 place = place_of(coarse, x, y);
      holes.places[y * coarse.width + x] = {static_cast<float>(place.x), static_cast<float>(place.y),
                                            static_cast<float>(place.z), 1};
    }
  });
  for (int y = 0; y < canvas.height; ++y) {
    const double cosine = canvas.projection == Projection::spherical ? canvas.row(y).z : 1;
    holes.row_shares.push_back(static_cast<float>(std::clamp((cosine - 0.03) / 0.15, 0.0, 1.0)));
  }
  return holes;
}

}  // namespace pixmoor
