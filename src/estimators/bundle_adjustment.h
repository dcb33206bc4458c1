// Bundle adjustment of a panorama: joint refinement of the cameras' poses and intrinsics (Brown and Lowe,
// "Automatic Panoramic Image Stitching using Invariant Features", IJCV 2007).
#pragma once

#include <span>
#include <vector>

#include "camera/pose.h"
#include "estimators/control_points.h"
#include "estimators/levenberg_marquardt.h"
#include "pixmoor/stage_options.h"

namespace pixmoor {

/// Shared intrinsics. For each parameter block and each camera, it has the index of the first camera that
/// shares the block. Such cameras must start with the same values. An empty list gives each camera a block of
/// its own.
struct SharedIntrinsics {
  std::vector<int> focal{};
  std::vector<int> distortion{};  ///< For all three terms.
  std::vector<int> centre{};
};

/// What the cameras of a flat scene may change, and what they are drawn towards.
struct FlatFreedom {
  int dof = homography_dof;      ///< How many of the steps in pose.h each camera takes.
  bool has_shared_tilt = false;  ///< Refines one tilt for all, where `dof` leaves them none of their own.
  Point usual_tilt{};
  double usual_scale = 0;  ///< As scale_of() gives it; 0 leaves the scales free.
};

struct BundleOptions {
  /// In a flat scene the focal length is never refined, since the poses hold the scale.
  RefineMask refine{true, true, false, false};
  SharedIntrinsics shared{};
  /// For each camera, or none: a focal length that decides where the matches say little; 0 if unknown.
  std::vector<double> focal_priors{};
  std::vector<Point> centre_priors{};  ///< For each camera, or none for the middle of the photo.
  FlatFreedom flat{};
  /// The strength of the priors, which draw focal lengths, centres and homographies towards the values above,
  /// and the other intrinsics towards 0.
  double prior_strength = OptimiseOptions().prior_strength;
  /// The scale of the Cauchy loss, in standard deviations of a match. Larger errors are down-weighted.
  double outlier_sigmas = 2;
  /// Focal lengths trade against rotations along a narrow valley, which all but the lightest damping blocks.
  LmOptions solver{};
};

/// Minimises the robust reprojection error of the control points, in both directions of each image pair. The
/// first camera fixes the gauge.
LmSummary adjust_bundle(std::vector<Camera>& cameras, std::span<const ControlPoints> pairs,
                        const BundleOptions& options);

}  // namespace pixmoor
