// A face that has moved a little differs only along its features, and pixel by pixel the rest of it agrees by
// chance. So the differences are dilated, and the whole of such a thing comes from one frame.
#include "stitch/brackets/stillness.h"

#include <algorithm>

#include "camera/displacement.shared.h"

namespace pixmoor {
namespace {

constexpr int cell_side = 4;

Raster<float> means_of(const Image& grey) {
  Raster<float> means{grey.width() / cell_side, grey.height() / cell_side};
  means.cells.resize(static_cast<std::size_t>(means.width) * means.height);
  for (int y = 0; y < means.height * cell_side; ++y) {
    for (int x = 0; x < means.width * cell_side; ++x)
      means.at(x / cell_side, y / cell_side) += grey.row<float>(y)[x] / (cell_side * cell_side);
  }
  return means;
}

/// Folds each cell's square of neighbours, a row at a time and then a column at a time.
template <class Fold>
Raster<float> filtered(Raster<float> raster, int radius, float start, const Fold& fold) {
  for (int pass = 0; pass < 2; ++pass) {
    Raster<float> turned{raster.height, raster.width, std::vector<float>(raster.cells.size(), start)};
    for (int y = 0; y < raster.height; ++y) {
      for (int x = 0; x < raster.width; ++x) {
        float& result = turned.at(y, x);
        for (int i = x - radius; i <= x + radius; ++i)
          result = fold(result, raster.at(std::clamp(i, 0, raster.width - 1), y));
      }
    }
    raster = std::move(turned);
  }
  return raster;
}

Raster<float> box_blurred(const Raster<float>& raster, int radius) {
  return filtered(raster, radius, 0,
                  [share = 1 / static_cast<float>(2 * radius + 1)](float sum, float value) {
                    return sum + share * value;
                  });
}

}  // namespace

float value_at(const Raster<float>& raster, Point place) {
  if (raster.cells.empty()) return 1;
  const auto cell = kernels::displacement_cell(raster.width, raster.height,
                                               (place.x * raster.width - 0.5) / (raster.width - 1),
                                               (place.y * raster.height - 0.5) / (raster.height - 1));
  const float* upper = &raster.cells[static_cast<std::size_t>(cell.x)];
  return static_cast<float>(
      kernels::bilinear<double>(cell, upper[0], upper[1], upper[raster.width], upper[raster.width + 1]));
}

Raster<float> find_stillness(const Image& first, const Image& second,
                             const std::function<Point(Point)>& to_second) {
  if (std::min(first.width(), first.height()) < 2 * cell_side) return {};
  const Raster<float> own = means_of(first);
  const Raster<float> other = means_of(second);
  // The cells leave out a few pixels at the right and the bottom.
  const Point covered{1.0 * own.width * cell_side / first.width(),
                      1.0 * own.height * cell_side / first.height()};
  Raster<float> differences = own;
  for (int y = 0; y < own.height; ++y) {
    for (int x = 0; x < own.width; ++x) {
      const Point place = to_second({(x + 0.5) / own.width * covered.x, (y + 0.5) / own.height * covered.y});
      differences.at(x, y) -= value_at(other, {place.x / covered.x, place.y / covered.y});
    }
  }
  // Flare and an inexact match of the tones differ smoothly. Interpolation and noise account for the
  // allowance.
  const Raster<float> smooth = box_blurred(differences, 5);
  const auto higher = [](float a, float b) { return std::max(a, b); };
  const auto lower = [](float a, float b) { return std::min(a, b); };
  const Raster<float> highs = filtered(own, 1, 0, higher);
  const Raster<float> lows = filtered(own, 1, 1, lower);
  Raster<float> stillness = own;
  for (std::size_t i = 0; i < own.cells.size(); ++i) {
    const float allowance = 0.008F + 0.02F * own.cells[i] + 0.15F * (highs.cells[i] - lows.cells[i]);
    stillness.cells[i] =
        std::clamp(3 - 2 * std::abs(differences.cells[i] - smooth.cells[i]) / allowance, 0.0F, 1.0F);
  }
  const int reach = std::max(2, (own.width + own.height) / 70);
  return box_blurred(filtered(stillness, reach, 1, lower), reach / 2);
}

}  // namespace pixmoor
