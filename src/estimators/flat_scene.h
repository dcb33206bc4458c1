// Planar mosaics: each camera's pose is a homography from its photo to the plane z = 1 (Szeliski, "Image
// Alignment and Stitching: A Tutorial", 2006, section 2).
#pragma once

#include "estimators/control_points.h"

namespace pixmoor {

/// The four terms by which a homography differs from a similarity, all zero if it is one: the stretch and the
/// skew at the photo's centre, and the two perspective terms.
std::array<double, 4> deviation_from_similarity(const Matrix3& pose);

/// How much a homography enlarges the middle of its photo.
double scale_of(const Matrix3& pose);

/// The median tilt of the cameras.
Point median_tilt(std::span<const Camera> cameras);

/// Takes from the cameras all but their first `dof` degrees of freedom, as pose.h counts them, and gives them
/// one tilt. The middle of each photo stays where it is.
void restrict_poses(std::vector<Camera>& cameras, int dof, Point tilt);

/// The least-squares similarity (translation, rotation and uniform scale) from the points a to the points b.
Matrix3 fit_similarity(std::span<const Correspondence> points);

/// The similarity from camera b's frame to camera a's that aligns the points best.
Matrix3 relative_similarity(const Camera& a, const Camera& b, std::span<const WeightedMatch> points);

/// Initial poses for a flat scene, by chaining pairwise similarities along a spanning tree.
std::vector<Camera> initial_flat_cameras(std::vector<Camera> priors, std::span<const ControlPoints> tree);

/// A tilted camera foreshortens the plane, which no overlap shows while the camera keeps its heading. This
/// stretches the mosaic back, by the cameras' shared tilt and their lens's focal length in pixels.
void undo_foreshortening(std::vector<Camera>& cameras, double lens_focal);

/// Applies one similarity to all poses, so that the mosaic is centred on the origin, most photos are upright,
/// and the median photo keeps its own scale.
void straighten_mosaic(std::vector<Camera>& cameras);

}  // namespace pixmoor
