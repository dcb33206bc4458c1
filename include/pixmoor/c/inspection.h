/* Finding a part and inspecting it, with OpenCV's conventions. Functions with a `result` follow the rules of
 * operators.h. The others wait for the device. */
#ifndef PIXMOOR_C_INSPECTION_H
#define PIXMOOR_C_INSPECTION_H

#include "pixmoor/c/operators.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pixmoor_differences_handle* pixmoor_differences;

/* Filters and edges */

/* How a kernel is applied. */
typedef struct pixmoor_filter_options {
  uint32_t size;
  int32_t anchor_x; /* The weight that lies on the pixel; -1 is the middle. */
  int32_t anchor_y;
  pixmoor_border_mode border;
  double offset;         /* Added to each sum. */
  pixmoor_bool as_float; /* Gives f32, and not the source's type. */
} pixmoor_filter_options;
#define PIXMOOR_FILTER_DEFAULTS {sizeof(pixmoor_filter_options), -1, -1, PIXMOOR_BORDER_REFLECT_101, 0, 0}

/* Correlates each channel with `kernel`, which is one channel of f32, at most 255 a side. */
PIXMOOR_API pixmoor_status pixmoor_filter_2d(pixmoor_stream stream, pixmoor_array source,
                                             pixmoor_array kernel, const pixmoor_filter_options* options,
                                             pixmoor_array* result);
/* Canny's edges of u8, as one channel of 0 and 255. `size` is that of the Sobel filter: 3, 5 or 7. */
PIXMOOR_API pixmoor_status pixmoor_canny(pixmoor_stream stream, pixmoor_array source, double low, double high,
                                         int32_t size, pixmoor_bool l2_gradient, pixmoor_array* result);

/* Connected components */

/* Connected pixels, with their bounding box. */
typedef struct pixmoor_connected_component {
  int32_t label;
  int32_t x;
  int32_t y;
  int32_t width;
  int32_t height;
  int32_t area; /* In pixels. */
  double centroid_x;
  double centroid_y;
} pixmoor_connected_component;

/* Labels what is not 0 in one channel of u8, as i32 from 1 in raster order. `connectivity` is 4 or 8. */
PIXMOOR_API pixmoor_status pixmoor_connected_components(pixmoor_stream stream, pixmoor_array mask,
                                                        int32_t connectivity, pixmoor_array* result);
/* Measures each label above 0, in the order of the labels. */
PIXMOOR_API pixmoor_status pixmoor_component_statistics(pixmoor_stream stream, pixmoor_array labels,
                                                        pixmoor_connected_component components[],
                                                        int32_t capacity, int32_t* count);

/* Finding and registering */

/* A place to a fraction of a pixel, with its score. */
typedef struct pixmoor_peak {
  double x;
  double y;
  double score;
} pixmoor_peak;

/* Which peaks are kept. */
typedef struct pixmoor_peak_options {
  uint32_t size;
  int32_t max_count; /* 0 keeps all. */
  double least_score;
  double least_distance; /* From a better peak, along both axes. For a template, 0 is half of its sides. */
} pixmoor_peak_options;
#define PIXMOOR_PEAK_DEFAULTS {sizeof(pixmoor_peak_options), 0, 0.8, 0}

/* The zero-mean normalised correlation as f32, for each place where the pattern lies inside the image. */
PIXMOOR_API pixmoor_status pixmoor_match_template(pixmoor_stream stream, pixmoor_array image,
                                                  pixmoor_array pattern, pixmoor_array* result);
/* The local maxima of one channel of f32, best first. */
PIXMOOR_API pixmoor_status pixmoor_find_peaks(pixmoor_stream stream, pixmoor_array scores,
                                              const pixmoor_peak_options* options, pixmoor_peak peaks[],
                                              int32_t capacity, int32_t* count);
/* Where the pattern's top left pixel lies in the image, for each repeat, best first. */
PIXMOOR_API pixmoor_status pixmoor_find_template(pixmoor_stream stream, pixmoor_array image,
                                                 pixmoor_array pattern, const pixmoor_peak_options* options,
                                                 pixmoor_peak peaks[], int32_t capacity, int32_t* count);
/* How far what `a` shows has moved in `b`, of one channel each. The score is near 1 for a pure shift. */
PIXMOOR_API pixmoor_status pixmoor_phase_correlate(pixmoor_stream stream, pixmoor_array a, pixmoor_array b,
                                                   pixmoor_bool hann_window, pixmoor_peak* shift);

/* Comparing with a reference */

/* The rigid motion that takes a reference onto another picture. */
typedef struct pixmoor_alignment {
  uint32_t size;
  double shift_x; /* How far the reference's centre has moved, in pixels. */
  double shift_y;
  double degrees;     /* The turn about that centre, clockwise on the screen. */
  double correlation; /* Once aligned. Below about 0.5 the two do not show the same thing. */
  double matrix[6];   /* The affine warp from the other picture to the reference. */
} pixmoor_alignment;

/* What counts as a difference. */
typedef struct pixmoor_difference_options {
  uint32_t size;
  int32_t least_area; /* Regions of fewer pixels are left out. */
  double threshold;   /* As a share of white, after a slight blur. */
  double tolerance;   /* The pixels by which an edge may be out of place. */
  double max_degrees; /* The largest turn that is sought. */
  double data_range;  /* The value of white; 0 infers it. */
} pixmoor_difference_options;
#define PIXMOOR_DIFFERENCE_DEFAULTS {sizeof(pixmoor_difference_options), 8, 0.06, 0.5, 10, 0}

/* The two have the same type and channels. Their sizes may differ. */
PIXMOOR_API pixmoor_status pixmoor_align_rigidly(pixmoor_stream stream, pixmoor_array reference,
                                                 pixmoor_array picture, double max_degrees,
                                                 pixmoor_alignment* alignment);
/* Aligns the picture with the reference, and finds where they differ in any channel. */
PIXMOOR_API pixmoor_status pixmoor_find_differences(pixmoor_stream stream, pixmoor_array reference,
                                                    pixmoor_array picture,
                                                    const pixmoor_difference_options* options,
                                                    pixmoor_differences* differences);
PIXMOOR_API pixmoor_status pixmoor_differences_alignment(pixmoor_differences differences,
                                                         pixmoor_alignment* alignment);
/* In the reference's coordinates, largest first. */
PIXMOOR_API pixmoor_status pixmoor_differences_regions(pixmoor_differences differences,
                                                       pixmoor_connected_component regions[],
                                                       int32_t capacity, int32_t* count);
/* The picture in the reference's frame. */
PIXMOOR_API pixmoor_status pixmoor_differences_aligned(pixmoor_differences differences,
                                                       pixmoor_array* aligned);
/* An array of i32, in which the pixels of each region have its label. */
PIXMOOR_API pixmoor_status pixmoor_differences_labels(pixmoor_differences differences, pixmoor_array* labels);

/* Fisheye lenses */

/* The K and D of OpenCV's fisheye model, and the K of the undistorted picture. */
typedef struct pixmoor_fisheye_intrinsics {
  uint32_t size;
  double fx;
  double fy;
  double cx;
  double cy;
  double distortion[4]; /* k1, k2, k3, k4. */
  double view_fx;       /* If this and the next three are 0, they are the fisheye's own. */
  double view_fy;
  double view_cx;
  double view_cy;
} pixmoor_fisheye_intrinsics;
#define PIXMOOR_FISHEYE_INTRINSICS_DEFAULTS \
  {sizeof(pixmoor_fisheye_intrinsics), 0, 0, 0, 0, {0, 0, 0, 0}, 0, 0, 0, 0}

/* The map with which pixmoor_remap undistorts. */
PIXMOOR_API pixmoor_status pixmoor_fisheye_undistortion_map(pixmoor_stream stream,
                                                            const pixmoor_fisheye_intrinsics* camera,
                                                            int32_t width, int32_t height,
                                                            pixmoor_array* result);
PIXMOOR_API pixmoor_status pixmoor_undistort_fisheye(pixmoor_stream stream, pixmoor_array source,
                                                     const pixmoor_fisheye_intrinsics* camera,
                                                     const pixmoor_sampling* sampling, pixmoor_array* result);

#ifdef __cplusplus
}
#endif
#endif
