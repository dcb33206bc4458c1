/* Robust geometry of two views from matched points, of which most may be wrong. It runs on the host. */
#ifndef PIXMOOR_C_GEOMETRY_H
#define PIXMOOR_C_GEOMETRY_H

#include "pixmoor/c/features.h"
#include "pixmoor/c/operators.h"

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(performance-enum-size) */

typedef struct pixmoor_geometry_handle* pixmoor_geometry;

/* They need at least 4, 3, 2, 7 and 5 matches. A similarity turns, scales and shifts. */
typedef int32_t pixmoor_geometry_model;
enum {
  PIXMOOR_GEOMETRY_HOMOGRAPHY,
  PIXMOOR_GEOMETRY_AFFINE,
  PIXMOOR_GEOMETRY_SIMILARITY,
  PIXMOOR_GEOMETRY_FUNDAMENTAL,
  PIXMOOR_GEOMETRY_ESSENTIAL
};

/* One scene point in two images. */
typedef struct pixmoor_correspondence {
  double ax;
  double ay;
  double bx;
  double by;
  double sigma;     /* The standard deviation of the positions, in pixels; 0 means 1. */
  double ambiguity; /* Lowe's distance ratio. Matches with a low one are sampled more often. */
} pixmoor_correspondence;

/* What is fitted, and how. */
typedef struct pixmoor_geometry_options {
  uint32_t size;
  pixmoor_geometry_model model;
  double threshold;    /* An inlier's largest error in pixels; 0 chooses by the model. */
  double confidence;   /* That no better model has been missed. */
  int32_t max_samples; /* 0 chooses by the model. */
  uint32_t seed;       /* The same points, options and seed give the same result. */
} pixmoor_geometry_options;
#define PIXMOOR_GEOMETRY_DEFAULTS \
  {sizeof(pixmoor_geometry_options), PIXMOOR_GEOMETRY_HOMOGRAPHY, 0, 0.999, 0, 0}

typedef struct pixmoor_geometry_info {
  uint32_t size;
  pixmoor_bool found; /* A few matches fit any model by chance, so look at `inliers` too. */
  int32_t inliers;
  int32_t samples;
  pixmoor_bool is_planar; /* One homography explains a fundamental or essential matrix's inliers. */
  double rms_error;
  double matrix[9]; /* Row by row. It takes a to b, or has b' M a = 0. */
  double
      rotation[9]; /* For an essential matrix: x in camera a's frame is rotation * x + translation in b's. */
  double translation[3]; /* Of length 1. */
} pixmoor_geometry_info;

/* The positions of the matches, in the order of pixmoor_matches_read. Image a is the query. Waits. */
PIXMOOR_API pixmoor_status pixmoor_matched_points(pixmoor_stream stream, pixmoor_matches matches,
                                                  pixmoor_correspondence points[], int32_t capacity,
                                                  int32_t* count);
/* Only an essential matrix needs the cameras; otherwise they may be NULL. Without `b`, both are `a`. */
PIXMOOR_API pixmoor_status pixmoor_fit_geometry(const pixmoor_correspondence points[], int32_t count,
                                                const pixmoor_geometry_options* options,
                                                const pixmoor_intrinsics* a, const pixmoor_intrinsics* b,
                                                pixmoor_geometry* geometry);
/* Fits many pairs on all cores, and gives a new handle for each. Their points follow one another. */
PIXMOOR_API pixmoor_status pixmoor_fit_geometries(const pixmoor_correspondence points[],
                                                  const int32_t counts[], int32_t pairs,
                                                  const pixmoor_geometry_options* options,
                                                  const pixmoor_intrinsics* a, const pixmoor_intrinsics* b,
                                                  pixmoor_geometry geometries[]);
PIXMOOR_API pixmoor_status pixmoor_geometry_describe(pixmoor_geometry geometry, pixmoor_geometry_info* info);
/* Indices of the points within the threshold, in ascending order. */
PIXMOOR_API pixmoor_status pixmoor_geometry_inliers(pixmoor_geometry geometry, int32_t inliers[],
                                                    int32_t capacity, int32_t* count);
/* For an essential matrix: x, y and z of each inlier in camera a's frame, so three numbers for each. */
PIXMOOR_API pixmoor_status pixmoor_geometry_points(pixmoor_geometry geometry, double coordinates[],
                                                   int32_t capacity, int32_t* count);

/* NOLINTEND(performance-enum-size) */
#ifdef __cplusplus
}
#endif
#endif
