// The minimal solvers of epipolar geometry. Each appends every real matrix with b' M a = 0 for its sample.
#pragma once

#include <vector>

#include "estimators/two_view/model.h"

namespace pixmoor {

/// Up to three fundamental matrices.
void solve_seven_point(MatchSpan sample, std::vector<Matrix3>& solutions);

/// Up to ten essential matrices, from points in normalised camera coordinates.
void solve_five_point(MatchSpan sample, std::vector<Matrix3>& solutions);

}  // namespace pixmoor
