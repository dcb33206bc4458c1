/* The image operators, with OpenCV's conventions, and measures of similarity. docs/operators.md has details.
 *
 * If `*result` is NULL, it becomes a new array; else that array is written, and stays as it is after a
 * failure. It must not overlap an input. Unless one says otherwise, an operator takes 1 to 4 channels of u8,
 * u16, i16 or f32, rounds and saturates integers, and only enqueues. */
#ifndef PIXMOOR_C_OPERATORS_H
#define PIXMOOR_C_OPERATORS_H

#include "pixmoor/c/core.h"

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(performance-enum-size) */

/* Hue runs to 180 in u8, and to 360 in u16 and f32. */
typedef int32_t pixmoor_colours;
enum { PIXMOOR_GREY, PIXMOOR_RGB, PIXMOOR_BGR, PIXMOOR_RGBA, PIXMOOR_BGRA, PIXMOOR_YCRCB, PIXMOOR_HSV };

/* Only a resize takes area. */
typedef int32_t pixmoor_interpolation;
enum { PIXMOOR_NEAREST, PIXMOOR_LINEAR, PIXMOOR_CUBIC, PIXMOOR_AREA };

/* Beyond the ends of a row abcd, these give 00|abcd|00, aa|abcd|dd, ba|abcd|dc, cb|abcd|cb and cd|abcd|ab. */
typedef int32_t pixmoor_border_mode;
enum {
  PIXMOOR_BORDER_CONSTANT,
  PIXMOOR_BORDER_REPLICATE,
  PIXMOOR_BORDER_REFLECT,
  PIXMOOR_BORDER_REFLECT_101,
  PIXMOOR_BORDER_WRAP
};

/* Integers divided by 0 give 0. */
typedef int32_t pixmoor_operation;
enum {
  PIXMOOR_ADD,
  PIXMOOR_SUBTRACT,
  PIXMOOR_MULTIPLY,
  PIXMOOR_DIVIDE,
  PIXMOOR_DISTANCE,
  PIXMOOR_MINIMUM,
  PIXMOOR_MAXIMUM
};

typedef int32_t pixmoor_threshold_kind;
enum {
  PIXMOOR_THRESHOLD_BINARY,
  PIXMOOR_THRESHOLD_BINARY_INVERSE,
  PIXMOOR_THRESHOLD_TRUNCATE,
  PIXMOOR_THRESHOLD_TO_ZERO,
  PIXMOOR_THRESHOLD_TO_ZERO_INVERSE
};

typedef int32_t pixmoor_morphology_kind;
enum { PIXMOOR_ERODE, PIXMOOR_DILATE, PIXMOOR_OPEN, PIXMOOR_CLOSE };

typedef int32_t pixmoor_footprint;
enum { PIXMOOR_RECTANGLE, PIXMOOR_ELLIPSE, PIXMOOR_CROSS };

/* Types, colours and arithmetic */

PIXMOOR_API pixmoor_status pixmoor_copy(pixmoor_stream stream, pixmoor_array source, pixmoor_array* result);
/* source * scale + offset. It takes and gives i32 and f16 too. */
PIXMOOR_API pixmoor_status pixmoor_convert(pixmoor_stream stream, pixmoor_array source,
                                           pixmoor_element_type type, double scale, double offset,
                                           pixmoor_array* result);
/* The source is u8, u16, or f32 in the range 0 to 1. */
PIXMOOR_API pixmoor_status pixmoor_convert_colours(pixmoor_stream stream, pixmoor_array source,
                                                   pixmoor_colours from, pixmoor_colours to,
                                                   pixmoor_array* result);
/* operation(a * weight_a, b * weight_b) + offset, of two arrays of one shape. */
PIXMOOR_API pixmoor_status pixmoor_combine(pixmoor_stream stream, pixmoor_array a,
                                           pixmoor_operation operation, pixmoor_array b, double weight_a,
                                           double weight_b, double offset, pixmoor_array* result);
/* `table` is one row of 256 entries for u8 or 65,536 for u16, with one channel or as many as the source. The
 * result has the table's element type. */
PIXMOOR_API pixmoor_status pixmoor_look_up(pixmoor_stream stream, pixmoor_array source, pixmoor_array table,
                                           pixmoor_array* result);
PIXMOOR_API pixmoor_status pixmoor_threshold(pixmoor_stream stream, pixmoor_array source, double level,
                                             double high, pixmoor_threshold_kind kind, pixmoor_array* result);
/* The same at a level that is on the device, such as the result of pixmoor_otsu. */
PIXMOOR_API pixmoor_status pixmoor_threshold_at(pixmoor_stream stream, pixmoor_array source,
                                                pixmoor_array level, double high, pixmoor_threshold_kind kind,
                                                pixmoor_array* result);

/* Statistics */

/* One row of i32 with the source's channels: up to 65,536 equal bins from `low` to just below `high`. */
PIXMOOR_API pixmoor_status pixmoor_histogram(pixmoor_stream stream, pixmoor_array source, int32_t bins,
                                             double low, double high, pixmoor_array* result);
/* Otsu's threshold of one channel of u8 or u16, as one f32. */
PIXMOOR_API pixmoor_status pixmoor_otsu(pixmoor_stream stream, pixmoor_array source, pixmoor_array* result);
/* One row of four f32 pixels: the minimum, maximum, mean and standard deviation of the finite values. */
PIXMOOR_API pixmoor_status pixmoor_summarise(pixmoor_stream stream, pixmoor_array source,
                                             pixmoor_array* result);

/* Geometry */

PIXMOOR_API pixmoor_status pixmoor_resize(pixmoor_stream stream, pixmoor_array source, int32_t width,
                                          int32_t height, pixmoor_interpolation interpolation,
                                          pixmoor_array* result);

/* How a warp reads its source. */
typedef struct pixmoor_sampling {
  uint32_t size;
  pixmoor_interpolation interpolation;
  pixmoor_border_mode border;
  float fill[4]; /* Each channel's value outside the image, for a constant border. */
} pixmoor_sampling;
#define PIXMOOR_SAMPLING_DEFAULTS \
  {sizeof(pixmoor_sampling), PIXMOOR_LINEAR, PIXMOOR_BORDER_CONSTANT, {0, 0, 0, 0}}

/* `map` has two f32 for each pixel of the result: its x and y in the source. */
PIXMOOR_API pixmoor_status pixmoor_remap(pixmoor_stream stream, pixmoor_array source, pixmoor_array map,
                                         const pixmoor_sampling* sampling, pixmoor_array* result);
/* The matrices go from the source to the result, row by row. */
PIXMOOR_API pixmoor_status pixmoor_warp_affine(pixmoor_stream stream, pixmoor_array source,
                                               const double matrix[6], int32_t width, int32_t height,
                                               const pixmoor_sampling* sampling, pixmoor_array* result);
PIXMOOR_API pixmoor_status pixmoor_warp_perspective(pixmoor_stream stream, pixmoor_array source,
                                                    const double matrix[9], int32_t width, int32_t height,
                                                    const pixmoor_sampling* sampling, pixmoor_array* result);

/* A camera's focal lengths and centre in pixels, and its distortion. */
typedef struct pixmoor_intrinsics {
  uint32_t size;
  double fx;
  double fy;
  double cx;
  double cy;
  double distortion[8]; /* k1, k2, p1, p2, k3, k4, k5, k6. */
} pixmoor_intrinsics;
#define PIXMOOR_INTRINSICS_DEFAULTS {sizeof(pixmoor_intrinsics), 0, 0, 0, 0, {0, 0, 0, 0, 0, 0, 0, 0}}

/* The map with which pixmoor_remap undistorts, for a result with the same focal lengths and centre. */
PIXMOOR_API pixmoor_status pixmoor_undistortion_map(pixmoor_stream stream, const pixmoor_intrinsics* camera,
                                                    int32_t width, int32_t height, pixmoor_array* result);
PIXMOOR_API pixmoor_status pixmoor_undistort(pixmoor_stream stream, pixmoor_array source,
                                             const pixmoor_intrinsics* camera,
                                             const pixmoor_sampling* sampling, pixmoor_array* result);

/* Filters. A window is at most 4,095 a side. OpenCV's usual border is PIXMOOR_BORDER_REFLECT_101. */

/* `size` is odd. If either `sigma` or `size` is 0, it follows from the other. */
PIXMOOR_API pixmoor_status pixmoor_gaussian_blur(pixmoor_stream stream, pixmoor_array source, double sigma,
                                                 int32_t size, pixmoor_border_mode border,
                                                 pixmoor_array* result);
PIXMOOR_API pixmoor_status pixmoor_box_blur(pixmoor_stream stream, pixmoor_array source, int32_t width,
                                            int32_t height, pixmoor_border_mode border,
                                            pixmoor_array* result);
/* `size` is odd, and at most 99. The border is replicated. */
PIXMOOR_API pixmoor_status pixmoor_median_blur(pixmoor_stream stream, pixmoor_array source, int32_t size,
                                               pixmoor_array* result);
/* The derivative of order `dx` in x and `dy` in y, as f32. `size` is 1, 3, 5 or 7. */
PIXMOOR_API pixmoor_status pixmoor_sobel(pixmoor_stream stream, pixmoor_array source, int32_t dx, int32_t dy,
                                         int32_t size, pixmoor_border_mode border, pixmoor_array* result);
/* Adds `amount` times the difference from a Gaussian blur. */
PIXMOOR_API pixmoor_status pixmoor_unsharp_mask(pixmoor_stream stream, pixmoor_array source, double sigma,
                                                double amount, pixmoor_array* result);
/* Pixels beyond the edge are ignored. */
PIXMOOR_API pixmoor_status pixmoor_morphology(pixmoor_stream stream, pixmoor_array source,
                                              pixmoor_morphology_kind kind, int32_t width, int32_t height,
                                              pixmoor_footprint footprint, pixmoor_array* result);

/* Pyramids */

/* Blurs, and halves the size, rounding up. */
PIXMOOR_API pixmoor_status pixmoor_pyramid_down(pixmoor_stream stream, pixmoor_array source,
                                                pixmoor_array* result);
/* Each side is twice the source's, or one less than that. */
PIXMOOR_API pixmoor_status pixmoor_pyramid_up(pixmoor_stream stream, pixmoor_array source, int32_t width,
                                              int32_t height, pixmoor_array* result);
/* Each gives `count` new handles, the finest level first. A Gaussian pyramid's first is the source itself. A
 * Laplacian one is f32, and ends with the coarsest Gaussian level. */
PIXMOOR_API pixmoor_status pixmoor_gaussian_pyramid(pixmoor_stream stream, pixmoor_array source,
                                                    pixmoor_array levels[], int32_t count);
PIXMOOR_API pixmoor_status pixmoor_laplacian_pyramid(pixmoor_stream stream, pixmoor_array source,
                                                     pixmoor_array levels[], int32_t count);
PIXMOOR_API pixmoor_status pixmoor_collapse_pyramid(pixmoor_stream stream, const pixmoor_array levels[],
                                                    int32_t count, pixmoor_array* result);

/* Documents */

typedef struct pixmoor_sauvola_options {
  uint32_t size;
  int32_t radius;
  double k;
  double gamma;
  double offset;
  double data_range; /* The value of white, such as 4095 for 12 bits; 0 finds the range in use. */
} pixmoor_sauvola_options;
#define PIXMOOR_SAUVOLA_DEFAULTS {sizeof(pixmoor_sauvola_options), 25, 0.15, 1, 0, 0}

/* Sauvola's adaptive binarisation. Ink becomes 0, and paper 255. */
PIXMOOR_API pixmoor_status pixmoor_sauvola(pixmoor_stream stream, pixmoor_array source,
                                           const pixmoor_sauvola_options* options, pixmoor_array* result);

/* The following measures wait for the device. */
PIXMOOR_API pixmoor_status pixmoor_psnr(pixmoor_stream stream, pixmoor_array a, pixmoor_array b,
                                        double* psnr);
PIXMOOR_API pixmoor_status pixmoor_ssim(pixmoor_stream stream, pixmoor_array a, pixmoor_array b,
                                        double* ssim);
/* A feature-based similarity from 0 to 1, which tolerates cropping, rotation and scaling. */
PIXMOOR_API pixmoor_status pixmoor_similarity(pixmoor_stream stream, pixmoor_array a, pixmoor_array b,
                                              double* similarity);

/* NOLINTEND(performance-enum-size) */
#ifdef __cplusplus
}
#endif
#endif
