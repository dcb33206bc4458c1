// The sums over all matches that the estimation of a homography takes, a vector of matches at a time.
#pragma once

#include <span>
#include <vector>

#include "base/linear_algebra.h"
#include "pixmoor/homography.h"

namespace pixmoor {

/// An array for each member of some matches, padded with outliers to whole vectors.
struct MatchColumns {
  explicit MatchColumns(std::span<const Correspondence> matches);

  std::vector<double> ax, ay, bx, by, sigmas;
};

struct TransferCost {
  double cost = 0;  ///< As homography.cpp defines it, plus 0.9 for each match of the padding.
  int inliers = 0;
};
TransferCost transfer_cost(const Matrix3& homography, const MatchColumns& matches, double squared_threshold);

/// The normal equations of the weighted direct linear transform, for the matches within a cutoff of a
/// homography.
struct DltSums {
  int count = 0;  ///< The rest is unset if there are no matches.
  /// Hartley's normalisations, which give each image's points a mean of zero and a variance of one.
  Matrix3 from_a;
  Matrix3 from_b;
  /// A match gives the rows (a, 0, -b.x a) and (0, a, -b.y a), so each 3 x 3 block of the normal matrix is a
  /// weighted sum of the outer products of a with itself. These are their lower triangles, with the factors
  /// 1, -b.x, -b.y and |b|^2.
  std::array<std::array<double, 6>, 4> blocks{};
};
DltSums dlt_sums(const Matrix3& homography, const MatchColumns& matches, double squared_cutoff);

}  // namespace pixmoor
