#pragma once

#include "estimators/bundle_adjustment.h"
#include "estimators/reprojection.h"

namespace pixmoor {

/// Where the parameters of bundle adjustment lie among the unknowns of its linear system. A parameter that is
/// held has the index -1. Blocks that cameras share come last, so that the rest form a band.
struct ParameterBlocks {
  ParameterBlocks(std::span<const Camera> cameras, std::span<const ControlPoints> pairs,
                  const BundleOptions& options);

  PairUnknowns unknowns_of(const ControlPoints& pair) const;

  std::vector<Intrinsic> intrinsics;                        ///< Those that are refined.
  std::vector<std::array<int, homography_dof>> pose;        ///< For each camera and each step.
  std::vector<std::array<int, intrinsic_count>> intrinsic;  ///< For each camera and each of `intrinsics`.
  int pose_steps;                                           ///< How many steps of a pose are refined.
  std::vector<int> first_columns;                           ///< For each unknown, the first of its camera's.
  /// For each pair, from its own unknowns to these, in ascending order of these.
  std::vector<std::vector<Term>> terms;
};

}  // namespace pixmoor
