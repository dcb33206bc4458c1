// What RANSAC and the refinement need to know of a model that relates two views by a 3 x 3 matrix.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "estimators/two_view/matrices.h"
#include "pixmoor/homography.h"
#include "pixmoor/vector.h"

namespace pixmoor {

/// Matches in conditioned coordinates. Errors are in pixels all the same.
using MatchSpan = std::span<const Correspondence>;
using MatchList = std::vector<Correspondence>;

/// Tukey's biweight of a squared error, given as a share of the squared cutoff. The closeness runs from 1 at
/// no error to 0 at the cutoff, and is 0 for NaN. The loss is 1 less its cube, and the weight is its square.
template <class Real>
Real tukey_closeness(Real share) {
  return share < 1 ? 1 - share : 0;
}

/// The normal equations of a robust cost, with a matrix's nine entries as the unknowns.
struct EntryEquations {
  std::array<std::array<double, 9>, 9> matrix{};
  std::array<double, 9> rhs{};
  double cost = 0;

  std::array<double, 9> times(const Matrix3& direction) const {
    std::array<double, 9> product{};
    for (std::size_t i = 0; i < 9; ++i) product[i] = dot_entries(matrix[i], direction.values);
    return product;
  }
};

/// Matches as columns of floats, whose errors are found several at a time. NaNs fill a short block.
struct MatchBlock {
  static constexpr std::size_t size = 32;
  using Column = std::array<float, size>;
  Column ax, ay, bx, by;
};

class TwoViewModel {
 public:
  static constexpr int max_sample_size = 7;

  virtual ~TwoViewModel() = default;

  virtual int sample_size() const = 0;
  /// How many numbers make up one match's error.
  virtual int error_dimensions() const = 0;
  /// The minimal solver. It appends each matrix that fits the sample and is physically possible.
  virtual void solve(MatchSpan sample, std::vector<Matrix3>& solutions) const = 0;
  /// An error is infinite or NaN where the matrix gives none.
  virtual void squared_errors(const Matrix3& matrix, MatchSpan matches, double* errors) const = 0;
  /// The same in single precision, which is enough to rank samples.
  virtual MatchBlock::Column squared_errors(const std::array<float, 9>& matrix,
                                            const MatchBlock& block) const = 0;

  /// The sum of Tukey's loss of each error over its match's `sigma`.
  virtual EntryEquations linearise(const Matrix3& matrix, MatchSpan matches, double cutoff) const = 0;
  /// One direction for each degree of freedom, in which the matrix can move and stay of its kind.
  virtual std::vector<Matrix3> tangents(const Matrix3& matrix) const = 0;
  /// The nearest matrix of its kind, to one that has moved along the tangents.
  virtual Matrix3 project(const Matrix3& matrix) const = 0;
  /// Raises the `sigma` of any match that would otherwise decide too much of the fit by itself.
  virtual void bound_leverage(const Matrix3& /*matrix*/, MatchList& /*matches*/, double /*cutoff*/) const {}
};

}  // namespace pixmoor
