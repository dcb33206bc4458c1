/* pixmoor for C99, and for any language that can call it. docs/c.md has the rules in full.
 *
 * Each function returns a status, and after a failure its new handle is NULL. Text is UTF-8. A struct that
 * begins with `size` may grow in later releases; set that to its sizeof. */
#ifndef PIXMOOR_C_API_H
#define PIXMOOR_C_API_H

#include <stddef.h>
#include <stdint.h>

#include "pixmoor/export.h"

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st;
struct DLManagedTensorVersioned;

/* NOLINTBEGIN(performance-enum-size) */
typedef enum pixmoor_status {
  PIXMOOR_OK = 0,
  PIXMOOR_INVALID_HANDLE = 1, /* Null, released, of another kind, or never made. */
  PIXMOOR_BAD_INPUT = 2,      /* A bad argument or file. */
  PIXMOOR_NO_ANSWER = 3,      /* Good input with no answer, such as photos that do not overlap. */
  PIXMOOR_DEVICE_FAILED = 4,  /* A device is absent, lacks a feature or has failed. */
  PIXMOOR_NO_RESOURCES = 5,   /* Memory or disk space ran out, or a job is too large. */
  PIXMOOR_MEMORY_FAULT = 6,   /* Guarded memory found a fault. */
  PIXMOOR_CANCELLED = 7,
  PIXMOOR_INTERNAL_ERROR = 8
} pixmoor_status;

enum { PIXMOOR_U8, PIXMOOR_U16, PIXMOOR_I32, PIXMOOR_F32, PIXMOOR_I16, PIXMOOR_F16 };
enum { PIXMOOR_GREY, PIXMOOR_RGB, PIXMOOR_BGR, PIXMOOR_RGBA, PIXMOOR_BGRA, PIXMOOR_YCRCB, PIXMOOR_HSV };
enum { PIXMOOR_NEAREST, PIXMOOR_LINEAR, PIXMOOR_CUBIC, PIXMOOR_AREA };
enum { PIXMOOR_AUTO };
enum {
  PIXMOOR_PLANAR = 1,
  PIXMOOR_CYLINDRICAL,
  PIXMOOR_SPHERICAL,
  PIXMOOR_MERCATOR,
  PIXMOOR_STEREOGRAPHIC,
  PIXMOOR_PANINI,
  PIXMOOR_TRANSVERSE_MERCATOR
};
enum { PIXMOOR_ROTATION = 1, PIXMOOR_FLAT };
enum { PIXMOOR_SIFT, PIXMOOR_ORB };
/* NOLINTEND(performance-enum-size) */

/* Handles are opaque numbers, not addresses. A number is never reused, so a stale handle is detected. */
typedef struct pixmoor_device_handle* pixmoor_device;
typedef struct pixmoor_stream_handle* pixmoor_stream;
typedef struct pixmoor_array_handle* pixmoor_array;
typedef struct pixmoor_features_handle* pixmoor_features;
typedef struct pixmoor_matches_handle* pixmoor_matches;
typedef struct pixmoor_panoramas_handle* pixmoor_panoramas;
typedef struct pixmoor_dicom_handle* pixmoor_dicom;
typedef struct pixmoor_volume_handle* pixmoor_volume;

PIXMOOR_API const char* pixmoor_version(void);
/* The cause of this thread's last failure. It is valid until the thread's next one. */
PIXMOOR_API const char* pixmoor_last_error(void);
/* Releases a handle of any kind, in any order, on any thread. NULL is allowed. */
PIXMOOR_API pixmoor_status pixmoor_release(void* handle);

/* Devices and streams */

typedef struct pixmoor_device_info {
  uint32_t size;
  int32_t is_gpu;
  const char* id; /* Such as "cuda:0". Text in an info struct lives as long as the handle. */
  const char* name;
  uint64_t to_device_bytes; /* Totals since it was opened. */
  uint64_t to_host_bytes;
  uint64_t host_waits;
} pixmoor_device_info;

/* "auto", "cuda", "vulkan", "opencl" or "cpu", with an optional ":N". NULL is $PIXMOOR_DEVICE, else "auto".
 */
PIXMOOR_API pixmoor_status pixmoor_device_open(const char* name, pixmoor_device* device);
PIXMOOR_API pixmoor_status pixmoor_device_describe(pixmoor_device device, pixmoor_device_info* info);

PIXMOOR_API pixmoor_status pixmoor_stream_create(pixmoor_device device, pixmoor_stream* stream);
/* Runs on your cudaStream_t, which must outlive the handle. */
PIXMOOR_API pixmoor_status pixmoor_stream_from_cuda(pixmoor_device device, struct CUstream_st* yours,
                                                    pixmoor_stream* stream);
PIXMOOR_API pixmoor_status pixmoor_stream_synchronize(pixmoor_stream stream);

/* Arrays */

typedef struct pixmoor_pixels {
  void* data; /* The top left pixel. */
  int32_t width;
  int32_t height;
  int32_t channels; /* Interleaved. Colour is RGB or RGBA unless a function says otherwise. */
  int32_t type;     /* PIXMOOR_U8 and so on. */
  int64_t pitch;    /* Bytes from a row to the next; 0 if packed. Negative only to upload or download. */
} pixmoor_pixels;

/* Allocates an uninitialised array with the size and type of `form`, whose `data` is not read. */
PIXMOOR_API pixmoor_status pixmoor_array_create(pixmoor_stream stream, const pixmoor_pixels* form,
                                                pixmoor_array* array);
/* Copies pixels into a new array. The caller may change them as soon as this returns. */
PIXMOOR_API pixmoor_status pixmoor_array_upload(pixmoor_stream stream, const pixmoor_pixels* pixels,
                                                pixmoor_array* array);
/* Wraps your memory without a copy. Keep it valid until you release the array; that waits for its work. */
PIXMOOR_API pixmoor_status pixmoor_array_view_host(pixmoor_device device, const pixmoor_pixels* pixels,
                                                   pixmoor_array* array);
PIXMOOR_API pixmoor_status pixmoor_array_view_cuda(pixmoor_device device, const pixmoor_pixels* pixels,
                                                   pixmoor_array* array);
/* Describes the array. `data` is the device pointer on CUDA and the CPU, and otherwise NULL. This does not
 * synchronise. */
PIXMOOR_API pixmoor_status pixmoor_array_describe(pixmoor_array array, pixmoor_pixels* pixels);
/* Makes `stream` wait for the work on the array, so that your kernels can use it. The host does not block. */
PIXMOOR_API pixmoor_status pixmoor_array_hand_to(pixmoor_array array, pixmoor_stream stream);
/* Copies the array into host pixels of the same shape, and waits for the copy. */
PIXMOOR_API pixmoor_status pixmoor_array_download(pixmoor_stream stream, pixmoor_array array,
                                                  const pixmoor_pixels* pixels);
PIXMOOR_API pixmoor_status pixmoor_array_to_dlpack(pixmoor_array array, pixmoor_stream consumer,
                                                   struct DLManagedTensorVersioned** tensor);
/* On success, pixmoor will call the tensor's deleter. */
PIXMOOR_API pixmoor_status pixmoor_array_from_dlpack(pixmoor_device device,
                                                     struct DLManagedTensorVersioned* tensor,
                                                     pixmoor_array* array);

/* Reads a picture file as grey or RGB, and turns it upright. Camera raw and OpenEXR give floats. */
PIXMOOR_API pixmoor_status pixmoor_read_image(pixmoor_stream stream, const char* path, pixmoor_array* array);
/* Writes JPEG, PNG or TIFF, chosen by the path's extension. It waits for the device. */
PIXMOOR_API pixmoor_status pixmoor_write_image(pixmoor_stream stream, pixmoor_array array, const char* path,
                                               int32_t jpeg_quality);

/* Operators. If `*result` is NULL, it becomes a new array; else that array is written, and stays as it is
 * after a failure. Options may be NULL, for the defaults. */

PIXMOOR_API pixmoor_status pixmoor_convert_colours(pixmoor_stream stream, pixmoor_array source, int32_t from,
                                                   int32_t to, pixmoor_array* result);
PIXMOOR_API pixmoor_status pixmoor_resize(pixmoor_stream stream, pixmoor_array source, int32_t width,
                                          int32_t height, int32_t interpolation, pixmoor_array* result);

typedef struct pixmoor_sauvola_options {
  uint32_t size;
  int32_t radius;
  double k;
  double gamma;
  double offset;
} pixmoor_sauvola_options;
#define PIXMOOR_SAUVOLA_DEFAULTS {sizeof(pixmoor_sauvola_options), 25, 0.15, 1, 0}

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

/* Features */

typedef struct pixmoor_sift_options {
  uint32_t size;
  int32_t max_features; /* 0 keeps all. */
  float contrast_threshold;
  float edge_threshold;
  int32_t double_image;
} pixmoor_sift_options;
#define PIXMOOR_SIFT_DEFAULTS {sizeof(pixmoor_sift_options), 0, 0.04F, 10, 1}

typedef struct pixmoor_orb_options {
  uint32_t size;
  int32_t max_features;
  int32_t levels;
  float scale_factor;
  int32_t fast_threshold;
  int32_t spread;
  pixmoor_array mask; /* Optional: 0 where no keypoint may lie. */
} pixmoor_orb_options;
#define PIXMOOR_ORB_DEFAULTS {sizeof(pixmoor_orb_options), 2000, 8, 1.2F, 20, 0, NULL}

typedef struct pixmoor_keypoint {
  float x;
  float y;
  float size;
  float angle;
  float response;
  int32_t octave;
} pixmoor_keypoint;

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
                                                 pixmoor_keypoint* keypoints, int32_t capacity,
                                                 int32_t* count);
/* Gives a device array with a row of 128 or 32 bytes for each keypoint. It waits for the keypoint count. */
PIXMOOR_API pixmoor_status pixmoor_features_descriptors(pixmoor_stream stream, pixmoor_features features,
                                                        pixmoor_array* descriptors);

/* Keeps a match if distance < ratio * second_distance; 0.8 is usual. */
PIXMOOR_API pixmoor_status pixmoor_match_features(pixmoor_stream stream, pixmoor_features query,
                                                  pixmoor_features train, float ratio, int32_t cross_check,
                                                  pixmoor_matches* matches);
PIXMOOR_API pixmoor_status pixmoor_matches_read(pixmoor_stream stream, pixmoor_matches matches,
                                                pixmoor_match* list, int32_t capacity, int32_t* count);

/* Stitching */

/* Called on the calling thread with the fraction of the job that is done. Return nonzero to cancel. */
typedef int32_t (*pixmoor_progress)(const char* stage, double done, void* user);

typedef struct pixmoor_stitch_options {
  uint32_t size;
  int32_t projection;
  int32_t model;
  int32_t features;
  int32_t fisheye; /* With 0 the lens is found from the photos. */
  int32_t full_sphere;
  int32_t width;
  int32_t crop;
  int32_t alpha;
  uint64_t max_memory_bytes;
  pixmoor_progress progress;
  void* user;
} pixmoor_stitch_options;
#define PIXMOOR_STITCH_DEFAULTS {sizeof(pixmoor_stitch_options), 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL}

typedef struct pixmoor_panorama_info {
  uint32_t size;
  int32_t width;
  int32_t height;
  int32_t projection;
  int32_t model;
  int32_t full_circle;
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

PIXMOOR_API pixmoor_status pixmoor_stitch_files(pixmoor_stream stream, const char* const* files_or_folders,
                                                int32_t count, const pixmoor_stitch_options* options,
                                                pixmoor_panoramas* panoramas);
PIXMOOR_API pixmoor_status pixmoor_stitch_arrays(pixmoor_stream stream, const pixmoor_array* photos,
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

/* DICOM. Points are in patient millimetres (LPS). pixmoor is not a certified medical device. */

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
/* Operators, as above. The first gives values as f32, NaN outside the volume; the second a picture as RGBA.
 * A window whose width is 0 means the series' own, or else the range of its values. */
PIXMOOR_API pixmoor_status pixmoor_volume_reslice(pixmoor_stream stream, pixmoor_volume volume,
                                                  const pixmoor_plane* plane, pixmoor_array* result);
PIXMOOR_API pixmoor_status pixmoor_volume_render(pixmoor_stream stream, pixmoor_volume volume,
                                                 const pixmoor_plane* plane, double window_centre,
                                                 double window_width, pixmoor_array* result);

#ifdef __cplusplus
}
#endif
#endif
