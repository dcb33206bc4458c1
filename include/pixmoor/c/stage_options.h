/* The thresholds of each stage of a stitch. pixmoor/stage_options.h explains each at length. A length "in
 * diagonals" is a fraction of the photo's diagonal. */
#ifndef PIXMOOR_C_STAGE_OPTIONS_H
#define PIXMOOR_C_STAGE_OPTIONS_H

#include "pixmoor/c/core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* For finding the points that photos share. */
typedef struct pixmoor_matching_options {
  uint32_t size;
  int32_t max_features;        /* For each photo. ORB takes twice as many. */
  double working_pixels;       /* Photos are reduced until the detector sees at most this many. */
  float contrast_threshold;    /* For SIFT. */
  int32_t fast_threshold;      /* For ORB. */
  int32_t rescue_max_features; /* This and the next three are for a second pass over unconnected photos. */
  double rescue_working_pixels;
  float rescue_contrast_threshold;
  int32_t rescue_fast_threshold;
  int32_t exhaustive_limit; /* With more photos, only a shortlist of pairs is matched. */
  double inlier_threshold;  /* In diagonals. */
  double fisheye_inlier_threshold;
  double min_photometric_score;           /* How well an overlap must agree where it has no inliers. */
  double min_photometric_score_if_static; /* The same where matches do not move, as on a watermark. */
  double sufficient_coverage; /* A pair whose inliers cover this share of the overlap always passes. */
} pixmoor_matching_options;
#define PIXMOOR_MATCHING_DEFAULTS    \
  {sizeof(pixmoor_matching_options), \
   2000,                             \
   2e6,                              \
   0.02F,                            \
   7,                                \
   10000,                            \
   4e6,                              \
   0.003F,                           \
   2,                                \
   16,                               \
   0.0025,                           \
   0.008,                            \
   0.04,                             \
   0.3,                              \
   0.4}

/* For finding the cameras. */
typedef struct pixmoor_optimise_options {
  uint32_t size;
  pixmoor_bool refine_focal; /* This and the next three say what may change beside the poses. */
  pixmoor_bool refine_distortion;
  pixmoor_bool refine_odd_distortion;
  pixmoor_bool refine_centre;
  int32_t max_rounds;             /* Of iteratively reweighted least squares. */
  double converged_degrees;       /* The rounds stop once no camera turns by more. */
  double fuller_model_cost_ratio; /* A fuller model must cut the cost to this share. */
  double max_consistent_error;    /* The median error of a pair that agrees, in diagonals. */
  double max_loop_error;          /* Of a pair that is tried as a loop's closure, in diagonals. */
  double match_cutoff;            /* The final fit takes matches within this many diagonals. */
  double zoom_cost_ratio;         /* Separate focal lengths must cut the cost by this factor. */
  double prior_strength;
  double perspective_error_ratio; /* The camera rotates if that cuts a similarity's error to this share. */
  double poor_fit;                /* Above this error, in diagonals, the flat model is tried too. */
  double min_agreement;           /* The least correlation of an overlap that fits poorly. */
} pixmoor_optimise_options;
#define PIXMOOR_OPTIMISE_DEFAULTS \
  {sizeof(pixmoor_optimise_options), 1, 1, 1, 1, 6, 0.02, 0.8, 0.015, 1.5, 0.03, 2, 0.35, 0.8, 0.008, 0.3}

/* For estimating exposure, white balance and vignetting. */
typedef struct pixmoor_photometry_options {
  uint32_t size;
  int32_t samples_per_overlap;
  int32_t min_level;          /* Darker values, out of 255, are not used. */
  double gain_prior;          /* Draws gains towards 1, or towards what EXIF implies. */
  double white_balance_prior; /* Draws a photo's three gains together. */
  double vignetting_prior[2]; /* Draws the two coefficients towards 0. */
} pixmoor_photometry_options;
#define PIXMOOR_PHOTOMETRY_DEFAULTS {sizeof(pixmoor_photometry_options), 300, 6, 0.003, 0.015, {1e-4, 1e-3}}

/* For finding seams. Costs are in levels of colour difference. */
typedef struct pixmoor_seam_options {
  uint32_t size;
  int32_t max_passes;   /* Of graph cuts. With 0, seams run midway through the overlaps. */
  int32_t blend_radius; /* In cells of the label map. */
  int32_t edge_cost;    /* Of a seam along a photo's edge. */
  int32_t clipped_cost; /* Of showing a saturated cell. */
  int32_t max_repairs;  /* How often seams are cut again round steps that remain. */
} pixmoor_seam_options;
#define PIXMOOR_SEAM_DEFAULTS {sizeof(pixmoor_seam_options), 3, 6, 150, 2, 1}

/* For blending. */
typedef struct pixmoor_render_options {
  uint32_t size;
  int32_t bands;         /* Of the multi-band blend, up to 8; 0 chooses by the photos' size. */
  pixmoor_bool linear;   /* Gives linear light in f16, with no tone mapping. */
  double white_fraction; /* Otherwise this share of the panorama stays below white. */
} pixmoor_render_options;
#define PIXMOOR_RENDER_DEFAULTS {sizeof(pixmoor_render_options), 0, 0, 0.995}

#ifdef __cplusplus
}
#endif
#endif
