// Multilevel B-spline approximation (Lee, Wolberg and Shin, "Scattered Data Interpolation with Multilevel
// B-Splines", 1997) of a field over each photo, for all photos together. With f the fields at a seam point,
// it lowers
//   sum of e' weight e,  e = error + effect_first f_first + effect_second f_second,
// so it is no matter how many seams meet. Coarse lattices take what they can, and finer ones only the rest.
// So a correction fades over a distance like that along which the seam needs it.
#pragma once

#include <Eigen/Core>
#include <span>

#include "camera/warp_map.h"

namespace pixmoor {

template <int N>
using FieldValue = Eigen::Matrix<float, N, 1>;

template <int N>
struct SeamConstraint {
  using Matrix = Eigen::Matrix<float, N, N>;

  std::array<int, 2> views;
  std::array<Point, 2> pixels;
  std::array<Matrix, 2> effects;
  Matrix weight;
  FieldValue<N> error;
  float first_share = 0.5F;  ///< How much of the error the first photo is to take up.
};

/// Adds s' weight s, where s is the slope of one photo's field along a direction, for each pixel.
template <int N>
struct SlopeConstraint {
  int view;
  Point pixel;
  Point along;
  Eigen::Matrix<float, N, N> weight;
};

struct SplineOptions {
  /// The coarsest lattice has about this many spans along a photo's diagonal, and each other twice as many as
  /// the last.
  double coarsest_spans;
  int level_count;
  /// The bound on each lattice's coefficients, for each pixel of its spans. It bounds the field's slope.
  double max_slope;
  /// Draws coefficients that are far from a seam towards 0, as a constraint of this weight would.
  float ridge = 0.03F;
};

/// Each photo's field at nodes that span it from corner to corner, twice as densely as the finest lattice.
template <int N>
std::vector<Raster<FieldValue<N>>> fit_splines(std::span<const WarpMap> maps,
                                               std::span<const SeamConstraint<N>> constraints,
                                               const SplineOptions& options,
                                               std::span<const SlopeConstraint<N>> slopes = {});

}  // namespace pixmoor
