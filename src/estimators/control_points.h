// Selection and weighting of control points, which is Hugin's term for the matches that cameras are fitted
// to.
#pragma once

#include "estimators/match_graph.h"
#include "estimators/reprojection.h"

namespace pixmoor {

/// The control points of one image pair: the photos with the indices `a` and `b`.
struct ControlPoints {
  int a = 0;
  int b = 0;
  std::vector<WeightedMatch> points;
  double strength = 0;  ///< As TwoViewGeometry::strength, for a sample of a pair's inliers.
};

/// As errors_px(), for one match.
double error_px(const Camera& a, const Camera& b, const Correspondence& match);

/// The median reprojection error of a pair's control points, in image diagonals.
double median_error(std::span<const Camera> cameras, const ControlPoints& pair);

/// The rotation from camera b's frame to camera a's that aligns the points' rays best (orthogonal
/// Procrustes).
Matrix3 relative_rotation(const Camera& a, const Camera& b, std::span<const WeightedMatch> points);

/// The cell that holds a pixel, when its photo is divided into 8 x 8.
int cell_of(const Camera& camera, Point pixel);
inline constexpr int cells_across = 8;

/// The indices of a pair's manual points, and of up to `count` other inliers, which are stratified over the
/// cells so that they cover the whole overlap.
std::vector<int> spread_inliers(const TwoViewGeometry& geometry, const Camera& a, std::size_t count);

/// A few dozen of those, as control points for a first estimate of the cameras. That estimate is not robust,
/// and RANSAC has not checked manual points, so those that are grossly wrong are left out.
ControlPoints sample_inliers(const TwoViewGeometry& geometry, std::span<const Camera> cameras);

/// The weighting step of iteratively reweighted least squares. It takes every match with a small reprojection
/// error, whether or not RANSAC counted it as an inlier, and weights it by Tukey's biweight of that error and
/// by its distance ratio. The total weight in each cell of a grid is capped, so that each part of the overlap
/// counts about equally, however rich in features. Weights fade to zero before a match is dropped, so a
/// borderline match, which one back end finds and another does not, hardly moves the cameras.
/// `cutoff` is in diagonals. A manual point weighs as much as a whole cell, whatever its error.
ControlPoints reweight_matches(const TwoViewGeometry& geometry, std::span<const Camera> cameras,
                               double cutoff);

}  // namespace pixmoor
