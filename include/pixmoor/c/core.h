/* Errors, handles, devices, streams, arrays and picture files. */
#ifndef PIXMOOR_C_CORE_H
#define PIXMOOR_C_CORE_H

#include <stddef.h>
#include <stdint.h>

#include "pixmoor/export.h"

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(performance-enum-size) */

struct CUstream_st;
struct DLManagedTensorVersioned;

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

typedef int32_t pixmoor_bool;

/* A number that may be left unset. */
typedef struct pixmoor_optional {
  pixmoor_bool is_set;
  double value;
} pixmoor_optional;

typedef int32_t pixmoor_element_type;
enum { PIXMOOR_U8, PIXMOOR_U16, PIXMOOR_I32, PIXMOOR_F32, PIXMOOR_I16, PIXMOOR_F16 };
/* The 0 of the choices that start at 1. */
enum { PIXMOOR_AUTO };

/* Handles are opaque numbers, not addresses. A number is never reused, so a stale handle is detected. */
typedef struct pixmoor_device_handle* pixmoor_device;
typedef struct pixmoor_stream_handle* pixmoor_stream;
typedef struct pixmoor_array_handle* pixmoor_array;

PIXMOOR_API const char* pixmoor_version(void);
/* The cause of this thread's last failure. It is valid until the thread's next one. */
PIXMOOR_API const char* pixmoor_last_error(void);
/* Releases a handle of any kind, in any order, on any thread. NULL is allowed. */
PIXMOOR_API pixmoor_status pixmoor_release(void* handle);

/* Devices and streams */

typedef struct pixmoor_device_info {
  uint32_t size;
  pixmoor_bool is_gpu;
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
  pixmoor_element_type type;
  int64_t pitch; /* Bytes from a row to the next; 0 if packed. Negative only to upload or download. */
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
/* A view of a rectangle, which shares the array's memory. Release it before a view that it is part of. */
PIXMOOR_API pixmoor_status pixmoor_array_region(pixmoor_array array, int32_t x, int32_t y, int32_t width,
                                                int32_t height, pixmoor_array* region);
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

/* NOLINTEND(performance-enum-size) */
#ifdef __cplusplus
}
#endif
#endif
