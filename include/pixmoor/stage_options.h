// The thresholds of each stage of a stitch. The defaults suit hand-held photos; docs/stitching.md describes
// the stages. A length "in diagonals" is a fraction of the photo's diagonal.
#pragma once

#include <array>

namespace pixmoor {

struct DetectorOptions {
  /// A photo is downscaled until its first octave has at most this many pixels. A modest size is enough,
  /// since hundreds of matches average out their errors.
  double working_pixels = 2e6;
  int max_features = 2000;  ///< Per photo. ORB takes twice as many, since its features are less distinctive.
  /// Half of SIFT's usual value, since `max_features` already drops weak features where there are enough.
  float contrast_threshold = 0.02F;
  int fast_threshold = 7;  ///< Its counterpart for ORB.
};

/// For Stitcher::match.
struct MatchingOptions {
  DetectorOptions detector{};
  /// The detector for a second pass over the photos that the first pass left unconnected.
  DetectorOptions rescue_detector{4e6, 10000, 0.003F, 2};
  /// With up to this many photos, all pairs are matched. With more, only a shortlist of likely pairs is.
  int exhaustive_limit = 16;
  /// How far an inlier may lie from its pair's homography, in diagonals. It must allow for lens distortion.
  double inlier_threshold = 0.0025;
  /// The same for a rotation between fisheyes, whose projection is only roughly known yet.
  double fisheye_inlier_threshold = 0.008;
  /// The lowest photometric score that an overlap may have in its areas without inliers. Parallax among trees
  /// can bring a true overlap this low.
  double min_photometric_score = 0.04;
  /// The same limit for pairs whose matches have about the same position in both photos, as on a watermark or
  /// a date stamp. It rises to three times this as the matches cover less of the overlap.
  double min_photometric_score_if_static = 0.3;
  /// A pair whose inliers cover this fraction of the overlap passes whatever its score, which changing light
  /// or moving water can spoil.
  double sufficient_coverage = 0.4;
};

/// Which intrinsics bundle adjustment may change beside the poses. The others keep their given values.
struct RefineMask {
  bool focal = true;
  bool distortion = true;
  bool odd_distortion = true;
  bool centre = true;
};

/// For optimise().
struct OptimiseOptions {
  RefineMask refine{};
  /// A fuller model is taken only if it cuts the cost to this fraction. That holds for a fisheye against a
  /// rectilinear lens, for the centre and the odd terms of distortion, and for each freedom of a flat scene.
  double fuller_model_cost_ratio = 0.8;
  /// A pair agrees with the cameras if its median error, in diagonals, is at most this.
  double max_consistent_error = 0.015;
  /// The largest error, in diagonals, of a pair that is tried as the closure of a loop.
  double max_loop_error = 1.5;
  /// The final fit takes every match within this many diagonals of where the cameras put it.
  double match_cutoff = 0.03;
  /// Photos of one size and focal hint share a focal length, unless separate ones cut the cost by this
  /// factor, as they do after zooming.
  double zoom_cost_ratio = 2;
  /// The weight of the priors that pull focal lengths to their hints, distortion to 0, and homographies to
  /// similarity transforms.
  double prior_strength = 0.35;
  /// The camera is taken to rotate if that model's error is below this fraction of a similarity transform's.
  double perspective_error_ratio = 0.8;
  /// An error, in diagonals, too large to be hand-held parallax. Above it, the flat model is tried too.
  double poor_fit = 0.008;
  /// The most rounds of iteratively reweighted least squares. They stop early once no camera rotates by more
  /// than `converged_degrees`.
  int max_rounds = 6;
  double converged_degrees = 0.02;
  /// An overlap whose matches fit poorly is wrong if its previews correlate less than this. Unrelated views
  /// reach about 0.2, since both have the sky above the ground.
  double min_agreement = 0.3;
};

/// For Stitcher::estimate_photometry. The weights of the priors are fractions of that of a photo's samples.
struct PhotometryOptions {
  int samples_per_overlap = 300;
  int min_level = 6;  ///< Darker values, out of 255, are mostly noise.
  /// Draws gains towards 1, so that errors cannot accumulate along a row of photos. Where EXIF has the
  /// exposures, it draws towards the gains that they imply.
  double gain_prior = 0.003;
  /// Draws a photo's three gains towards each other, since flare looks like a change of white balance.
  double white_balance_prior = 0.015;
  std::array<double, 2> vignetting_prior{1e-4, 1e-3};  ///< Draws the two coefficients towards 0.
};

/// For Stitcher::find_seams. Costs are in levels of colour difference, summed over the channels.
struct SeamOptions {
  /// The most passes of graph cuts. Each pass cuts between the photos that have become neighbours. With 0,
  /// seams run midway through the overlaps.
  int max_passes = 3;
  /// About how far the blend spreads a difference across a seam, in cells of the label map.
  int blend_radius = 6;
  int edge_cost = 150;   ///< The cost of a seam along a photo's edge, which leaves no overlap to blend in.
  int clipped_cost = 2;  ///< The cost of showing a saturated cell.
  /// How often seams are cut again round the steps that the local warps could not close.
  int max_repairs = 1;
};

/// For Stitcher::render.
struct RenderOptions {
  int bands = 0;  ///< The number of bands in the multi-band blend, up to 8; 0 chooses by the photos' size.
  /// Corrects and blends in linear light, with one exposure and no tone mapping. The panorama is of f16, with
  /// a photo's white near 1, and keeps the highlights above that.
  bool linear = false;
  /// Unless `linear` is set, highlights are compressed so that this fraction of the panorama stays below
  /// white.
  double white_fraction = 0.995;
};

}  // namespace pixmoor
