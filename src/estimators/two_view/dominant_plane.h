#pragma once

#include "estimators/two_view/epipolar_model.h"
#include "estimators/two_view/ransac.h"
#include "estimators/two_view/transfer_model.h"

namespace pixmoor {

struct PlaneCheck {
  Matrix3 matrix;
  bool is_planar = false;  ///< No more matches off the plane agree with the matrix than chance would give.
};

/// A sample from one plane gives an epipolar geometry that fits all of that plane, and is wrong. If most of
/// the inliers lie on a plane, this looks for a matrix that fits the matches off it too.
PlaneCheck check_dominant_plane(const EpipolarModel& model, const TransferModel& plane_model,
                                const Hypothesis& best, MatchSpan matches, const RansacOptions& options,
                                SeededRandom& random);

}  // namespace pixmoor
