/* Stitching the frames of several cameras as they arrive. docs/video.md explains how they are paired. */
#ifndef PIXMOOR_C_VIDEO_H
#define PIXMOOR_C_VIDEO_H

#include "pixmoor/c/frames.h"
#include "pixmoor/c/stitch.h"

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(performance-enum-size) */

typedef struct pixmoor_rig_handle* pixmoor_rig;
typedef struct pixmoor_video_stitcher_handle* pixmoor_video_stitcher;

/* Rigs: 2 to 16 cameras that are fixed to each other, in the order of their inputs */

/* How a rig is found. */
typedef struct pixmoor_calibration_options {
  uint32_t size;
  pixmoor_model model;
  pixmoor_lens lens;
  pixmoor_feature_kind features;
  int32_t quarter_turns[16]; /* For each camera: the clockwise turns that make its frames upright. */
  int32_t moments; /* For a video stitcher, as are the next two: how many frames of each camera to pool. */
  pixmoor_bool keeps_frames; /* The frames that it reads can still be pulled, unless a camera is live. */
  double timeout;            /* The seconds to wait for a frame of every camera; 0 means for ever. */
} pixmoor_calibration_options;
#define PIXMOOR_CALIBRATION_DEFAULTS {sizeof(pixmoor_calibration_options), 0, 0, 0, {0}, 3, 1, 0}

/* `frames` has one frame of each camera, and then optionally the same for further moments. */
PIXMOOR_API pixmoor_status pixmoor_calibrate(pixmoor_stream stream, const pixmoor_frame frames[],
                                             int32_t count, int32_t cameras,
                                             const pixmoor_calibration_options* options, pixmoor_rig* rig);
PIXMOOR_API pixmoor_status pixmoor_rig_load(const char* path, pixmoor_rig* rig);
PIXMOOR_API pixmoor_status pixmoor_rig_save(pixmoor_rig rig, const char* path);
PIXMOOR_API pixmoor_status pixmoor_rig_describe(pixmoor_rig rig, pixmoor_model* model, int32_t* cameras,
                                                double* rms_px);
PIXMOOR_API pixmoor_status pixmoor_rig_camera(pixmoor_rig rig, int32_t camera, pixmoor_camera_info* info);

/* The stitcher. Each camera may push from a thread of its own, while one thread pulls. */

typedef struct pixmoor_video_input {
  uint32_t size;
  pixmoor_bool live; /* With a full queue, a live camera drops its oldest frame, and any other waits. */
  const pixmoor_video_format* format;
  double frame_rate;
  double offset;        /* Seconds to add to its frames' times. */
  double stall_timeout; /* The seconds without a frame after which the rest go on; 0 means never. */
  const char* name;     /* For messages, or NULL. */
  const pixmoor_pixels*
      mask; /* One u8 for each pixel, 0 where nothing may be shown; or NULL. It is copied. */
} pixmoor_video_input;
#define PIXMOOR_VIDEO_INPUT_DEFAULTS {sizeof(pixmoor_video_input), 0, NULL, 30, 0, 0, NULL, NULL}

/* Moving seams step round what moves. Fixed ones are the rig's own, and several times as fast. */
typedef int32_t pixmoor_seam_mode;
enum { PIXMOOR_SEAMS_MOVING, PIXMOOR_SEAMS_FIXED };

typedef int32_t pixmoor_camera_state;
enum { PIXMOOR_CAMERA_RUNNING, PIXMOOR_CAMERA_STALLED, PIXMOOR_CAMERA_ENDED };

/* These two are called inside a pull, which gives PIXMOOR_CANCELLED if one returns nonzero. The first may
 * enqueue work on each panorama, on a stream that runs beside the next stitch. Its handles last until it
 * returns. The second hears when a camera stalls, returns or ends. */
typedef int32_t (*pixmoor_frame_stage)(pixmoor_stream stream, pixmoor_frame panorama, void* user);
typedef int32_t (*pixmoor_camera_event)(int32_t camera, pixmoor_camera_state state, void* user);

typedef struct pixmoor_video_options {
  uint32_t size;
  pixmoor_frame_pixels pixels; /* Of the panoramas: NV12, I420, P010 or I420_10. */
  pixmoor_seam_mode seams;
  pixmoor_bool track;   /* Registers every frame, for cameras that move relative to each other. */
  pixmoor_bool steady;  /* Takes out the shake of a rig that turns as a whole. */
  int32_t queue_length; /* Frames, for each camera. */
  double tolerance;     /* Seconds between frames of one panorama; 0 is half the shortest interval. */

  pixmoor_projection projection; /* From here to `fov`, as in pixmoor_stitch_options. */
  pixmoor_bool full_sphere;
  int32_t width;
  pixmoor_bool crop;
  pixmoor_optional yaw;
  pixmoor_optional pitch;
  pixmoor_optional roll;
  double fov[2];

  pixmoor_frame_stage stage;
  pixmoor_camera_event on_camera;
  void* user;
} pixmoor_video_options;
#define PIXMOOR_VIDEO_DEFAULTS    \
  {sizeof(pixmoor_video_options), \
   PIXMOOR_FRAME_NV12,            \
   0,                             \
   0,                             \
   0,                             \
   3,                             \
   0,                             \
   0,                             \
   0,                             \
   0,                             \
   0,                             \
   {0, 0},                        \
   {0, 0},                        \
   {0, 0},                        \
   {0, 0},                        \
   NULL,                          \
   NULL,                          \
   NULL}

/* `rig` may be NULL, until pixmoor_video_stitcher_set_rig. */
PIXMOOR_API pixmoor_status pixmoor_video_stitcher_create(pixmoor_device device, pixmoor_rig rig,
                                                         const pixmoor_video_input inputs[], int32_t count,
                                                         const pixmoor_video_options* options,
                                                         pixmoor_video_stitcher* stitcher);
/* Finds a rig from the next frames that are pushed. It does not set that rig. */
PIXMOOR_API pixmoor_status pixmoor_video_stitcher_calibrate(pixmoor_video_stitcher stitcher,
                                                            const pixmoor_calibration_options* options,
                                                            pixmoor_rig* rig);
PIXMOOR_API pixmoor_status pixmoor_video_stitcher_set_rig(pixmoor_video_stitcher stitcher, pixmoor_rig rig);
/* The format of the panoramas. */
PIXMOOR_API pixmoor_status pixmoor_video_stitcher_format(pixmoor_video_stitcher stitcher,
                                                         pixmoor_video_format* format);
/* Whether players can show the panoramas as a sphere, as pixmoor_video_writer_options states it. */
PIXMOOR_API pixmoor_status pixmoor_video_stitcher_sphere(pixmoor_video_stitcher stitcher,
                                                         pixmoor_bool* is_sphere, double* missing_top,
                                                         double* missing_bottom);

/* Enqueues a copy of the frame. A camera's times must rise. `taken` is 0 if the camera has ended. */
PIXMOOR_API pixmoor_status pixmoor_video_stitcher_push(pixmoor_video_stitcher stitcher, int32_t camera,
                                                       pixmoor_frame frame, double time, pixmoor_bool* taken);
/* The same from host memory, in the input's format. The planes may be changed as soon as it returns. */
PIXMOOR_API pixmoor_status pixmoor_video_stitcher_push_host(pixmoor_video_stitcher stitcher, int32_t camera,
                                                            const pixmoor_pixels planes[], int32_t count,
                                                            double time, pixmoor_bool* taken);
/* Says that a camera has no more frames. A push that waits returns. */
PIXMOOR_API pixmoor_status pixmoor_video_stitcher_end(pixmoor_video_stitcher stitcher, int32_t camera);
/* Ends all cameras. */
PIXMOOR_API pixmoor_status pixmoor_video_stitcher_close(pixmoor_video_stitcher stitcher);

/* Waits for frames that belong together, for `timeout` seconds or if that is negative for ever, and enqueues
 * their stitch. Any stream of the device may use the panorama, until the third pull after this. It is NULL if
 * the time ran out or the cameras have `ended`. */
PIXMOOR_API pixmoor_status pixmoor_video_stitcher_pull(pixmoor_video_stitcher stitcher, double timeout,
                                                       pixmoor_frame* panorama, pixmoor_bool* ended);
/* The frames that were pushed and will never be shown. */
PIXMOOR_API pixmoor_status pixmoor_video_stitcher_dropped(pixmoor_video_stitcher stitcher, uint64_t* dropped);

/* NOLINTEND(performance-enum-size) */
#ifdef __cplusplus
}
#endif
#endif
