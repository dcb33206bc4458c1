/* Keypoints, their descriptors, and matching. */
#ifndef PIXMOOR_C_FEATURES_H
#define PIXMOOR_C_FEATURES_H

#include "pixmoor/c/core.h"

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(performance-enum-size) */

typedef struct pixmoor_features_handle* pixmoor_features;
typedef struct pixmoor_matches_handle* pixmoor_matches;

typedef int32_t pixmoor_feature_kind;
enum { PIXMOOR_SIFT, PIXMOOR_ORB };

typedef struct pixmoor_sift_options {
  uint32_t size;
  int32_t max_features; /* 0 keeps all. */
  float contrast_threshold;
  float edge_threshold;
  pixmoor_bool double_image;
  pixmoor_bool root;  /* RootSIFT. */
  pixmoor_array mask; /* Optional: 0 where no keypoint may lie. */
} pixmoor_sift_options;
#define PIXMOOR_SIFT_DEFAULTS {sizeof(pixmoor_sift_options), 0, 0.04F, 10, 1, 0, NULL}

typedef struct pixmoor_orb_options {
  uint32_t size;
  int32_t max_features;
  int32_t levels;
  float scale_factor;
  int32_t fast_threshold;
  pixmoor_bool spread;
  pixmoor_array mask; /* Optional: 0 where no keypoint may lie. */
} pixmoor_orb_options;
#define PIXMOOR_ORB_DEFAULTS {sizeof(pixmoor_orb_options), 2000, 8, 1.2F, 20, 0, NULL}

/* As in OpenCV, with pixel centres at whole numbers. */
typedef struct pixmoor_keypoint {
  float x;
  float y;
  float size;
  float angle;
  float response;
  int32_t octave;
} pixmoor_keypoint;

/* Indices of two keypoints, with the distances to the nearest descriptor and to the next. */
typedef struct pixmoor_match {
  int32_t query;
  int32_t train;
  float distance;
  float second_distance;
} pixmoor_match;

PIXMOOR_API pixmoor_status pixmoor_sift(pixmoor_stream stream, pixmoor_array image,
                                        const pixmoor_sift_options* options, pixmoor_features* features);
PIXMOOR_API pixmoor_status pixmoor_orb(pixmoor_stream stream, pixmoor_array image,
                                       const pixmoor_orb_options* options, pixmoor_features* features);
/* Writes up to `capacity` keypoints, and how many there are in all. Waits. */
PIXMOOR_API pixmoor_status pixmoor_features_read(pixmoor_stream stream, pixmoor_features features,
                                                 pixmoor_keypoint keypoints[], int32_t capacity,
                                                 int32_t* count);
/* Gives a device array with a row of 128 or 32 bytes for each keypoint. It waits for the keypoint count. */
PIXMOOR_API pixmoor_status pixmoor_features_descriptors(pixmoor_stream stream, pixmoor_features features,
                                                        pixmoor_array* descriptors);

/* Keeps a match if distance < ratio * second_distance; 0.8 is usual. */
PIXMOOR_API pixmoor_status pixmoor_match_features(pixmoor_stream stream, pixmoor_features query,
                                                  pixmoor_features train, float ratio,
                                                  pixmoor_bool cross_check, pixmoor_matches* matches);
PIXMOOR_API pixmoor_status pixmoor_matches_read(pixmoor_stream stream, pixmoor_matches matches,
                                                pixmoor_match list[], int32_t capacity, int32_t* count);

/* NOLINTEND(performance-enum-size) */
#ifdef __cplusplus
}
#endif
#endif
