/* Stitching in one call. stages.h has the stages one by one. */
#ifndef PIXMOOR_C_STITCH_H
#define PIXMOOR_C_STITCH_H

#include "pixmoor/c/core.h"
#include "pixmoor/c/features.h"
#include "pixmoor/c/stage_options.h"

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(performance-enum-size) */

typedef struct pixmoor_panoramas_handle* pixmoor_panoramas;

typedef int32_t pixmoor_projection;
enum {
  PIXMOOR_PLANAR = 1,
  PIXMOOR_CYLINDRICAL,
  PIXMOOR_SPHERICAL,
  PIXMOOR_MERCATOR,
  PIXMOOR_STEREOGRAPHIC,
  PIXMOOR_PANINI,
  PIXMOOR_TRANSVERSE_MERCATOR
};

/* A camera that turns on one spot, or a flat scene such as a scan or a conveyor. */
typedef int32_t pixmoor_model;
enum { PIXMOOR_ROTATION = 1, PIXMOOR_FLAT };

/* A fisheye is the equidistant one. A dual fisheye is two, back to back. */
typedef int32_t pixmoor_lens;
enum {
  PIXMOOR_LENS_RECTILINEAR = 1,
  PIXMOOR_LENS_FISHEYE,
  PIXMOOR_LENS_EQUISOLID,
  PIXMOOR_LENS_STEREOGRAPHIC,
  PIXMOOR_LENS_DUAL_FISHEYE
};

/* Whether photos are bent so that they meet along their seams. */
typedef int32_t pixmoor_parallax;
enum { PIXMOOR_PARALLAX_AUTO, PIXMOOR_PARALLAX_OFF };

/* One exposure if the scene fits in it, one in any case, or no change to any value. */
typedef int32_t pixmoor_exposure_mode;
enum { PIXMOOR_EXPOSURE_AUTO, PIXMOOR_EXPOSURE_GLOBAL, PIXMOOR_EXPOSURE_OFF };

/* Called on the calling thread with the fraction of the job that is done. Return nonzero to cancel. */
typedef int32_t (*pixmoor_progress)(const char* stage, double done, void* user);

typedef struct pixmoor_stitch_options {
  uint32_t size;
  pixmoor_projection projection;
  pixmoor_model model;
  pixmoor_feature_kind features;
  pixmoor_bool fisheye;      /* Short for a `lens` of PIXMOOR_LENS_FISHEYE. */
  pixmoor_bool full_sphere;  /* The whole 2:1 equirectangular image. */
  int32_t width;             /* In pixels; 0 keeps the photos' scale. */
  pixmoor_bool crop;         /* To the largest rectangle that is wholly covered. */
  pixmoor_bool alpha;        /* RGBA, transparent where nothing was seen. */
  uint64_t max_memory_bytes; /* The device memory to compose in; 0 means what is free. */
  pixmoor_progress progress;
  void* user;

  pixmoor_lens lens;
  pixmoor_parallax parallax;
  pixmoor_exposure_mode exposure;
  pixmoor_bool keep_location; /* Keeps the photos' GPS position. */
  pixmoor_bool fill;          /* Makes up what no photo saw. */
  int32_t grid[2];            /* For tiles: the columns and rows of the scan. */
  const char* positions;      /* For tiles from files: Fiji's TileConfiguration.txt, or NULL. */
  const char* masks;          /* For files: a folder of masks with their photos' names, or NULL. */

  pixmoor_optional yaw; /* In degrees, the view turns right, then up, then clockwise. */
  pixmoor_optional pitch;
  pixmoor_optional roll;
  double fov[2]; /* Degrees across and down; 0 fits the photos. */

  const pixmoor_matching_options* matching; /* These five may be NULL, for the defaults. */
  const pixmoor_optimise_options* optimisation;
  const pixmoor_photometry_options* photometry;
  const pixmoor_seam_options* seams;
  const pixmoor_render_options* rendering;
} pixmoor_stitch_options;
#define PIXMOOR_STITCH_DEFAULTS    \
  {sizeof(pixmoor_stitch_options), \
   0,                              \
   0,                              \
   0,                              \
   0,                              \
   0,                              \
   0,                              \
   0,                              \
   0,                              \
   0,                              \
   NULL,                           \
   NULL,                           \
   0,                              \
   0,                              \
   0,                              \
   0,                              \
   0,                              \
   {0, 0},                         \
   NULL,                           \
   NULL,                           \
   {0, 0},                         \
   {0, 0},                         \
   {0, 0},                         \
   {0, 0},                         \
   NULL,                           \
   NULL,                           \
   NULL,                           \
   NULL,                           \
   NULL}

typedef struct pixmoor_panorama_info {
  uint32_t size;
  int32_t width;
  int32_t height;
  pixmoor_projection projection;
  pixmoor_model model;
  pixmoor_bool full_circle;
  int32_t cameras;
  double rms_px;
} pixmoor_panorama_info;

typedef struct pixmoor_camera_info {
  uint32_t size;
  int32_t index; /* Among the photos that were given. */
  const char* name;
  double focal_px;
  double distortion;
  double matrix[9]; /* Row by row: the rotation to the panorama's frame, or a flat scene's homography. */
} pixmoor_camera_info;

PIXMOOR_API pixmoor_status pixmoor_stitch_files(pixmoor_stream stream, const char* const files_or_folders[],
                                                int32_t count, const pixmoor_stitch_options* options,
                                                pixmoor_panoramas* panoramas);
PIXMOOR_API pixmoor_status pixmoor_stitch_arrays(pixmoor_stream stream, const pixmoor_array photos[],
                                                 int32_t count, const pixmoor_stitch_options* options,
                                                 pixmoor_panoramas* panoramas);
/* There is at least one panorama, and the one with the most photos comes first. `left_out` counts the photos
 * that are in no panorama. */
PIXMOOR_API pixmoor_status pixmoor_panoramas_count(pixmoor_panoramas panoramas, int32_t* count,
                                                   int32_t* left_out);
PIXMOOR_API pixmoor_status pixmoor_panoramas_left_out(pixmoor_panoramas panoramas, int32_t index,
                                                      const char** name, const char** reason);
PIXMOOR_API pixmoor_status pixmoor_panorama_describe(pixmoor_panoramas panoramas, int32_t index,
                                                     pixmoor_panorama_info* info);
PIXMOOR_API pixmoor_status pixmoor_panorama_camera(pixmoor_panoramas panoramas, int32_t index, int32_t camera,
                                                   pixmoor_camera_info* info);
PIXMOOR_API pixmoor_status pixmoor_panorama_image(pixmoor_panoramas panoramas, int32_t index,
                                                  pixmoor_array* image);
/* As pixmoor_write_image, with the photos' metadata. */
PIXMOOR_API pixmoor_status pixmoor_panorama_save(pixmoor_panoramas panoramas, int32_t index, const char* path,
                                                 int32_t jpeg_quality);

/* NOLINTEND(performance-enum-size) */
#ifdef __cplusplus
}
#endif
#endif
