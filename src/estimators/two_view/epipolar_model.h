#pragma once

#include <array>
#include <vector>

#include "estimators/two_view/model.h"

namespace pixmoor {

/// A fundamental or an essential matrix, whose error is Sampson's distance.
class EpipolarModel : public TwoViewModel {
 public:
  /// The lengths in pixels of each image's units of x and y.
  EpipolarModel(bool is_essential, Vector2 pixels_a, Vector2 pixels_b);

  int sample_size() const override { return is_essential_ ? 5 : 7; }
  int error_dimensions() const override { return 1; }
  void solve(MatchSpan sample, std::vector<Matrix3>& solutions) const override;
  void squared_errors(const Matrix3& matrix, MatchSpan matches, double* errors) const override;
  MatchBlock::Column squared_errors(const std::array<float, 9>& matrix,
                                    const MatchBlock& block) const override;
  EntryEquations linearise(const Matrix3& matrix, MatchSpan matches, double cutoff) const override;
  std::vector<Matrix3> tangents(const Matrix3& matrix) const override;
  Matrix3 project(const Matrix3& matrix) const override;
  void bound_leverage(const Matrix3& matrix, MatchList& matches, double cutoff) const override;

 private:
  bool is_essential_;
  std::array<double, 4> variances_;  ///< Of a.x, a.y, b.x and b.y, for a noise of one pixel.
};

}  // namespace pixmoor
