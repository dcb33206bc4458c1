// M-estimation of a two-view model with Tukey's biweight (Beaton and Tukey, "The Fitting of Power Series",
// Technometrics 1974), by Levenberg-Marquardt in the tangent space of the model's matrices.
#include "estimators/two_view/refinement.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/median.h"

namespace pixmoor {
namespace {

struct Estimate {
  Matrix3 matrix;
  std::vector<Matrix3> tangents;
};

Linearisation along_tangents(const EntryEquations& entries, const std::vector<Matrix3>& tangents) {
  Linearisation result{NormalEquations(static_cast<int>(tangents.size())), entries.cost, entries.cost};
  for (int row = 0; row < std::ssize(tangents); ++row) {
    const std::array<double, 9> product = entries.times(tangents[row]);
    for (int column = 0; column <= row; ++column)
      result.equations.at(row, column) = dot_entries(product, tangents[column].values);
    result.equations.rhs[row] = dot_entries(entries.rhs, tangents[row].values);
  }
  return result;
}

/// The standard deviation of one coordinate's error over its match's `sigma`, from the median.
double noise_of(const TwoViewModel& model, const Matrix3& matrix, MatchSpan inliers) {
  std::vector<double> errors = squared_errors(model, matrix, inliers);
  for (std::size_t i = 0; i < errors.size(); ++i) errors[i] = errors[i] / inliers[i].sigma / inliers[i].sigma;
  const double chi_squared_median = model.error_dimensions() == 1 ? 0.455 : 1.386;
  // A fit to few matches hides their noise (Rousseeuw and Leroy's correction).
  const double correction = 1 + 5.0 / static_cast<double>(std::ssize(inliers) - model.sample_size());
  return correction * std::sqrt(median_of(errors) / chi_squared_median);
}

}  // namespace

std::vector<double> squared_errors(const TwoViewModel& model, const Matrix3& matrix, MatchSpan matches) {
  std::vector<double> errors(matches.size());
  model.squared_errors(matrix, matches, errors.data());
  return errors;
}

MatchList matches_within(const TwoViewModel& model, const Matrix3& matrix, MatchSpan matches, double distance,
                         std::size_t most) {
  MatchList near;
  near.reserve(std::min(most, matches.size()));
  std::array<double, 64> errors;
  for (std::size_t start = 0; start < matches.size() && near.size() < most; start += errors.size()) {
    const MatchSpan block = matches.subspan(start, std::min(errors.size(), matches.size() - start));
    model.squared_errors(matrix, block, errors.data());
    for (std::size_t i = 0; i < block.size() && near.size() < most; ++i) {
      if (errors[i] < distance * distance) near.push_back(block[i]);
    }
  }
  return near;
}

Matrix3 refine(const TwoViewModel& model, Matrix3 matrix, MatchSpan matches, double cutoff,
               const LmOptions& options) {
  if (std::ssize(matches) <= model.sample_size()) return matrix;
  Estimate estimate{matrix, model.tangents(matrix)};
  levenberg_marquardt(
      estimate,
      [&](const Estimate& at) {
        return along_tangents(model.linearise(at.matrix, matches, cutoff), at.tangents);
      },
      [&](const Estimate& from, const std::vector<double>& step) {
        Matrix3 moved = from.matrix;
        for (std::size_t i = 0; i < step.size(); ++i) moved = add_scaled(moved, from.tangents[i], step[i]);
        moved = model.project(moved);
        return Estimate{moved, model.tangents(moved)};
      },
      options);
  return estimate.matrix;
}

Matrix3 polish(const TwoViewModel& model, Matrix3 matrix, MatchSpan matches, double threshold) {
  // A wide cutoff is nearly as efficient as least squares. But far more wrong matches lie near a line than
  // near a point.
  const double deviations = model.error_dimensions() == 1 ? 5 : 8;
  double last_cutoff = 0;
  for (int pass = 0; pass < 2; ++pass) {
    // A tight threshold cuts off the tail of the true matches, which the fit is the better for having.
    MatchList near = matches_within(model, matrix, matches, 2 * threshold);
    const MatchList inliers = matches_within(model, matrix, near, threshold, 512);
    if (std::ssize(inliers) <= model.sample_size()) break;
    const double cutoff = deviations * noise_of(model, matrix, inliers);
    if (!(cutoff > 0)) break;
    // A second pass is for a start so rough that its own error passed for noise.
    if (pass > 0 && cutoff > 0.9 * last_cutoff) break;
    last_cutoff = cutoff;
    model.bound_leverage(matrix, near, cutoff);
    matrix = refine(model, matrix, near, cutoff, {.max_iterations = 10, .tolerance = 1e-3});
  }
  return matrix;
}

}  // namespace pixmoor
