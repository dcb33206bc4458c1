// How alike two photos are where they are thought to overlap, by the gradients of their previews.
#pragma once

#include <functional>

#include "estimators/control_points.h"

namespace pixmoor {

/// Sums over pairs of gradients, each of which lies between -1 and 1.
struct GradientSums {
  double products = 0;
  double energy_a = 0;
  double energy_b = 0;
  int count = 0;

  /// From -1 to 1; it is 0 if either is blank.
  double correlation() const { return products / std::sqrt(energy_a * energy_b + 1e-9); }
};

/// The sums in each cell of photo a, as cell_of numbers them.
using OverlapAgreement = std::array<GradientSums, std::size_t{cells_across} * cells_across>;
using PixelMap = std::function<std::optional<Point>(Point)>;

/// The cameras give each photo's size and usable part. An empty preview gives no sums.
OverlapAgreement compare_overlap(const Camera& a, const Raster<std::uint8_t>& preview_a, const Camera& b,
                                 const Raster<std::uint8_t>& preview_b, const PixelMap& a_to_b);

GradientSums total_of(const OverlapAgreement& cells);

}  // namespace pixmoor
