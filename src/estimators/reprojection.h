// The residual of bundle adjustment: a pixel of one camera, carried along its ray into another. These
// functions take all the points of an image pair, and work on a vector of them at a time.
#pragma once

#include <bit>
#include <span>
#include <vector>

#include "camera/pose.h"
#include "pixmoor/homography.h"

namespace pixmoor {

struct WeightedMatch {
  Correspondence match;
  double weight = 1;
};

/// For each match, the distance in pixels between `match.b` and `match.a` as the cameras project it into
/// photo b. It is infinite if the point is behind camera b.
std::vector<double> errors_px(const Camera& a, const Camera& b, std::span<const Correspondence> matches);
std::vector<double> errors_px(const Camera& a, const Camera& b, std::span<const WeightedMatch> points);

/// The unit rays of pixels, in the camera's frame.
std::vector<Vector3> unit_rays(const Camera& camera, std::span<const Point> pixels);

/// Sums over the unit rays of matches, each in its own camera's frame.
struct RayMoments {
  Vector3 mean_a;
  Vector3 mean_b;
  Matrix3 correlation{{}};  ///< The weighted sum of a * transpose(b).
};
RayMoments ray_moments(const Camera& a, const Camera& b, std::span<const WeightedMatch> points);

/// The unknowns of an image pair: steps of camera a's pose, and then each chosen intrinsic, first of a and
/// then of b. The derivatives by b's pose are the opposites of those by a's.
struct PairUnknowns {
  static constexpr int most = homography_dof + 2 * intrinsic_count;

  int count() const { return index_of(static_cast<int>(intrinsics.size()), 0); }
  /// Of one of `intrinsics`, for camera a on side 0 and for b on side 1.
  int index_of(int intrinsic, int side) const {
    return pose_steps + 2 * intrinsic + side - std::popcount(shared & ((1U << (intrinsic + side)) - 1));
  }
  /// Where a pair's sums have an entry of the normal equations' lower triangle. Row count() is the right-hand
  /// side, and its last entry the cost.
  static constexpr int entry_at(int row, int column) { return row * (row + 1) / 2 + column; }
  int entry_count() const { return entry_at(count() + 1, 0); }

  int pose_steps = 0;  ///< How many of those in pose.h.
  std::span<const Intrinsic> intrinsics;
  unsigned shared = 0;  ///< A bit for each of `intrinsics` that is one unknown for both cameras.
};

/// Finds the robust cost of an image pair's reprojection errors in both directions, and its normal equations.
/// `outlier_sigmas` is the scale of Cauchy's loss.
void linearise_pair(const Camera& a, const Camera& b, std::span<const WeightedMatch> points,
                    const PairUnknowns& unknowns, double outlier_sigmas, std::span<double> sums);

}  // namespace pixmoor
