#pragma once

#include <array>
#include <vector>

#include "estimators/two_view/model.h"
#include "pixmoor/geometry.h"

namespace pixmoor {

/// A homography, an affine map or a similarity, whose error is the distance in image b.
class TransferModel final : public TwoViewModel {
 public:
  /// `pixels` is the length of image b's units of x and y.
  TransferModel(GeometryModel kind, Vector2 pixels) : kind_(kind), pixels_(pixels) {}

  int sample_size() const override;
  int error_dimensions() const override { return 2; }
  void solve(MatchSpan sample, std::vector<Matrix3>& solutions) const override;
  void squared_errors(const Matrix3& matrix, MatchSpan matches, double* errors) const override;
  MatchBlock::Column squared_errors(const std::array<float, 9>& matrix,
                                    const MatchBlock& block) const override;
  EntryEquations linearise(const Matrix3& matrix, MatchSpan matches, double cutoff) const override;
  std::vector<Matrix3> tangents(const Matrix3& matrix) const override;
  Matrix3 project(const Matrix3& matrix) const override { return matrix; }

 private:
  GeometryModel kind_;
  Vector2 pixels_;
};

}  // namespace pixmoor
