/* DICOM volumes. Points are in patient millimetres (LPS). pixmoor is not a certified medical device. */
#ifndef PIXMOOR_C_DICOM_H
#define PIXMOOR_C_DICOM_H

#include "pixmoor/c/core.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pixmoor_dicom_handle* pixmoor_dicom;
typedef struct pixmoor_volume_handle* pixmoor_volume;

typedef struct pixmoor_series_info {
  uint32_t size;
  int32_t number;
  const char* modality;
  const char* description;
  const char* warnings; /* One a line. */
  const char* problem;  /* Why it cannot be loaded; empty if it can. */
  int32_t columns;
  int32_t rows;
  int32_t slices;
  int32_t time_points;
} pixmoor_series_info;

typedef struct pixmoor_plane {
  double centre[3];
  double right[3]; /* This and `down` are at right angles, and of length 1. */
  double down[3];
  int32_t width;
  int32_t height;
  double pixel_mm;
} pixmoor_plane;

/* Reads the headers in a file, or in a folder and those below it. The series of most slices is first. */
PIXMOOR_API pixmoor_status pixmoor_dicom_open(const char* path, pixmoor_dicom* dicom, int32_t* series_count);
PIXMOOR_API pixmoor_status pixmoor_dicom_describe(pixmoor_dicom dicom, int32_t series,
                                                  pixmoor_series_info* info);
PIXMOOR_API pixmoor_status pixmoor_volume_load(pixmoor_stream stream, pixmoor_dicom dicom, int32_t series,
                                               int32_t time_point, pixmoor_volume* volume);
/* Gives a view of one slice. A voxel's value is its stored value times `slope`, plus `intercept`. */
PIXMOOR_API pixmoor_status pixmoor_volume_slice(pixmoor_volume volume, int32_t index, pixmoor_array* stored,
                                                double* slope, double* intercept);
/* Fits a plane through the volume's centre that shows the whole volume. The normal is (0, 0, 1) for axial,
 * (0, 1, 0) for coronal and (-1, 0, 0) for sagittal. */
PIXMOOR_API pixmoor_status pixmoor_volume_fit_plane(pixmoor_volume volume, const double normal[3],
                                                    int32_t width, int32_t height, pixmoor_plane* plane);
/* These follow the rules of operators.h. The first gives values as f32, NaN outside the volume; the second a
 * picture as RGBA. A window whose width is 0 means the series' own, or else the range of its values. */
PIXMOOR_API pixmoor_status pixmoor_volume_reslice(pixmoor_stream stream, pixmoor_volume volume,
                                                  const pixmoor_plane* plane, pixmoor_array* result);
PIXMOOR_API pixmoor_status pixmoor_volume_render(pixmoor_stream stream, pixmoor_volume volume,
                                                 const pixmoor_plane* plane, double window_centre,
                                                 double window_width, pixmoor_array* result);

#ifdef __cplusplus
}
#endif
#endif
