// Tests whether matches differ by a shift alone, by the extra sum of squares of nested linear models: their
// displacements are fitted by weighted least squares with a constant, and with a quadratic in the position.
#include "stitch/tiles/feature_shifts.h"

#include "estimators/linear_solvers.h"

namespace pixmoor {
namespace {

constexpr int terms = 6;

struct AxisFit {
  double mean = 0;
  double systematic_variance = 0;
};

AxisFit fit_axis(const TwoViewGeometry& geometry, Size size, double Point::* axis) {
  NormalEquations equations(terms);
  double squares = 0;
  for (const int i : geometry.inliers) {
    const Correspondence& match = geometry.matches[i];
    const double x = match.a.x / size.width - 0.5;
    const double y = match.a.y / size.height - 0.5;
    const std::array<double, terms> basis{1, x, y, x * x, x * y, y * y};
    const double weight = 1 / (match.sigma * match.sigma);
    const double moved = match.a.*axis - match.b.*axis;
    squares += weight * moved * moved;
    for (int row = 0; row < terms; ++row) {
      equations.rhs[row] += weight * basis[row] * moved;
      for (int column = 0; column <= row; ++column)
        equations.at(row, column) += weight * basis[row] * basis[column];
    }
  }
  const double total = equations.at(0, 0);
  const double mean = equations.rhs[0] / total;
  const double left_by_constant = squares - total * mean * mean;
  // Matches along one line cannot fix all the terms, so the others are slightly damped.
  for (int term = 1; term < terms; ++term) equations.at(term, term) += 1e-9 * total;
  const std::optional<std::vector<double>> quadratic = equations.solve();
  const double freedom = static_cast<double>(geometry.inliers.size()) - terms;
  if (!quadratic || freedom < 1) return {mean, left_by_constant / total};
  double left_by_quadratic = squares;
  for (int term = 0; term < terms; ++term) left_by_quadratic -= (*quadratic)[term] * equations.rhs[term];
  // Noise alone explains half of this on average, and seldom more than all of it.
  const double by_chance = 2 * (terms - 1) * left_by_quadratic / freedom;
  return {mean, (left_by_constant - left_by_quadratic - by_chance) / total};
}

}  // namespace

FeatureShift fit_shift(const TwoViewGeometry& geometry, Size size) {
  const AxisFit across = fit_axis(geometry, size, &Point::x);
  const AxisFit down = fit_axis(geometry, size, &Point::y);
  return {{across.mean, down.mean},
          std::sqrt(std::max(0.0, across.systematic_variance + down.systematic_variance))};
}

}  // namespace pixmoor
