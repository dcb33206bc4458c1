// Robust geometry of two views from matched points, of which most may be wrong. It runs on the host.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "pixmoor/device.h"
#include "pixmoor/export.h"
#include "pixmoor/features.h"
#include "pixmoor/homography.h"
#include "pixmoor/imgproc.h"
#include "pixmoor/vector.h"

namespace pixmoor {

/// They need at least 4, 3, 2, 7 and 5 matches. A similarity turns, scales and shifts.
enum class GeometryModel : std::uint8_t { homography, affine, similarity, fundamental, essential };

struct CameraPair {
  Intrinsics a{};
  Intrinsics b{};  ///< With focal lengths of 0, it is the same as `a`.
};

struct GeometryOptions {
  GeometryModel model = GeometryModel::homography;
  /// The largest error of an inlier, in pixels: the distance in image b, or for a fundamental or essential
  /// matrix Sampson's distance. 0 chooses 3 for the former and 1.5 for the latter.
  double threshold = 0;
  double confidence = 0.999;  ///< Sampling stops when a better model is this unlikely to have been missed.
  int max_samples = 0;        ///< 0 chooses 100,000, or for an essential matrix 10,000.
  std::uint32_t seed = 0;     ///< The same points, options and seed give the same result.
  CameraPair cameras{};       ///< An essential matrix needs them; the other models ignore them.
};

struct Geometry {
  /// False if there are too few matches, or if they fix no model. A few matches fit any model by chance, so
  /// judge by the number of inliers whether two images show the same thing.
  bool found = false;
  /// A homography, affine map or similarity takes a to b, and its last entry is 1. A fundamental matrix has
  /// b' F a = 0 in pixels, and a norm of 1. An essential matrix is [translation]x rotation.
  Matrix3 matrix;
  std::vector<int> inliers;  ///< Indices of the matches within the threshold, in ascending order.
  double rms_error = 0;      ///< Of the inliers, in pixels.
  int samples = 0;           ///< The number of minimal samples drawn.
  /// For a fundamental or essential matrix: one homography explains the inliers, so the scene is flat or the
  /// camera only turned. Other matrices then fit as well as this one.
  bool is_planar = false;

  // The rest is for an essential matrix. A point x in camera a's frame is rotation * x + translation in b's.
  Matrix3 rotation;
  Vector3 translation;          ///< Of length 1, since two views do not show the scale.
  std::vector<Vector3> points;  ///< Each inlier in camera a's frame. All lie in front of both cameras.
};

/// Fits a model by locally optimised RANSAC, and refines it. Matches of low `ambiguity` are sampled more
/// often, and those of low `sigma` weigh more in the refinement.
PIXMOOR_API Geometry fit_geometry(std::span<const Correspondence> matches,
                                  const GeometryOptions& options = {});
/// The same for one pair of a batch of matches. Image a is the query, and `inliers` indexes what
/// Matches::read() returns. It waits for the matches.
PIXMOOR_API Geometry fit_geometry(Stream& stream, const Matches& matches, const GeometryOptions& options = {},
                                  int pair = 0);
/// The same after match() with its default options.
PIXMOOR_API Geometry fit_geometry(Stream& stream, const Features& a, const Features& b,
                                  const GeometryOptions& options = {});

/// Fits many pairs on all cores, each exactly as fit_geometry() would. `cameras` is empty, or has an entry
/// for each pair that takes the place of the options' own.
PIXMOOR_API std::vector<Geometry> fit_geometries(std::span<const std::vector<Correspondence>> pairs,
                                                 const GeometryOptions& options = {},
                                                 std::span<const CameraPair> cameras = {});
PIXMOOR_API std::vector<Geometry> fit_geometries(Stream& stream, const Matches& matches,
                                                 const GeometryOptions& options = {},
                                                 std::span<const CameraPair> cameras = {});

/// The positions of one pair's matches, in the order of Matches::read(), with `sigma` from the keypoints'
/// sizes and `ambiguity` from the descriptors' distances. It waits for the matches.
PIXMOOR_API std::vector<Correspondence> matched_points(Stream& stream, const Matches& matches, int pair = 0);

}  // namespace pixmoor
