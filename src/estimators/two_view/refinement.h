#pragma once

#include <cstddef>
#include <limits>
#include <vector>

#include "estimators/levenberg_marquardt.h"
#include "estimators/two_view/model.h"

namespace pixmoor {

std::vector<double> squared_errors(const TwoViewModel& model, const Matrix3& matrix, MatchSpan matches);

/// The first `most` matches whose error is less than `distance`.
MatchList matches_within(const TwoViewModel& model, const Matrix3& matrix, MatchSpan matches, double distance,
                         std::size_t most = std::numeric_limits<std::size_t>::max());

/// Minimises the sum of Tukey's loss, with this cutoff, of each error over its match's `sigma`.
Matrix3 refine(const TwoViewModel& model, Matrix3 matrix, MatchSpan matches, double cutoff,
               const LmOptions& options);

/// The last refinement, whose cutoff follows the noise that the inliers show.
Matrix3 polish(const TwoViewModel& model, Matrix3 matrix, MatchSpan matches, double threshold);

}  // namespace pixmoor
