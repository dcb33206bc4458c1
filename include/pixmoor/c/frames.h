/* Video frames on a device, and reading and writing them. docs/video-io.md has the details. */
#ifndef PIXMOOR_C_FRAMES_H
#define PIXMOOR_C_FRAMES_H

#include "pixmoor/c/core.h"

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(performance-enum-size) */

typedef struct pixmoor_frame_handle* pixmoor_frame;
typedef struct pixmoor_video_reader_handle* pixmoor_video_reader;
typedef struct pixmoor_video_writer_handle* pixmoor_video_writer;

/* How a frame's samples lie in its planes, as pixmoor/video_frame.h describes. */
typedef int32_t pixmoor_frame_pixels;
enum {
  PIXMOOR_FRAME_RGB,
  PIXMOOR_FRAME_GREY,
  PIXMOOR_FRAME_NV12,
  PIXMOOR_FRAME_P010,
  PIXMOOR_FRAME_I420,
  PIXMOOR_FRAME_I420_10,
  PIXMOOR_FRAME_I422,
  PIXMOOR_FRAME_I422_10,
  PIXMOOR_FRAME_I444,
  PIXMOOR_FRAME_I444_10,
  PIXMOOR_FRAME_YUYV,
  PIXMOOR_FRAME_BGR,
  PIXMOOR_FRAME_UYVY
};

/* Auto is BT.601 below 720 lines, and BT.709 from there up. */
typedef int32_t pixmoor_colour_matrix;
enum { PIXMOOR_MATRIX_AUTO, PIXMOOR_MATRIX_BT601, PIXMOOR_MATRIX_BT709, PIXMOOR_MATRIX_BT2020 };

typedef int32_t pixmoor_colour_range;
enum { PIXMOOR_RANGE_LIMITED, PIXMOOR_RANGE_FULL };

/* Left is as in H.264, and centre as in JPEG. */
typedef int32_t pixmoor_chroma_siting;
enum { PIXMOOR_SITING_LEFT, PIXMOOR_SITING_CENTRE, PIXMOOR_SITING_TOP_LEFT };

typedef int32_t pixmoor_colour_primaries;
enum {
  PIXMOOR_PRIMARIES_UNSPECIFIED,
  PIXMOOR_PRIMARIES_BT709,
  PIXMOOR_PRIMARIES_BT601_625,
  PIXMOOR_PRIMARIES_BT601_525,
  PIXMOOR_PRIMARIES_BT2020,
  PIXMOOR_PRIMARIES_DISPLAY_P3,
  PIXMOOR_PRIMARIES_ADOBE_RGB,
  PIXMOOR_PRIMARIES_PROPHOTO
};

typedef int32_t pixmoor_transfer_curve;
enum {
  PIXMOOR_TRANSFER_UNSPECIFIED,
  PIXMOOR_TRANSFER_SRGB,
  PIXMOOR_TRANSFER_LINEAR,
  PIXMOOR_TRANSFER_GAMMA22,
  PIXMOOR_TRANSFER_BT709,
  PIXMOOR_TRANSFER_PQ,
  PIXMOOR_TRANSFER_HLG
};

/* The size, layout and colours of a frame. */
typedef struct pixmoor_video_format {
  uint32_t size;
  int32_t width;
  int32_t height;
  pixmoor_frame_pixels pixels;
  pixmoor_colour_matrix matrix;
  pixmoor_colour_range range;
  pixmoor_chroma_siting siting;
  pixmoor_colour_primaries primaries;
  pixmoor_transfer_curve transfer;
  pixmoor_bool mirrored; /* Whether it is stored with left and right exchanged. */
  double pixel_aspect;   /* A pixel's width over its height. */
} pixmoor_video_format;
#define PIXMOOR_VIDEO_FORMAT_DEFAULTS \
  {sizeof(pixmoor_video_format), 0, 0, PIXMOOR_FRAME_NV12, 0, 0, 0, 0, 0, 0, 1}

/* The size and type of a plane, with no `data`. Its size is 0 if `index` is past the last plane. */
PIXMOOR_API pixmoor_status pixmoor_video_format_plane(const pixmoor_video_format* format, int32_t index,
                                                      pixmoor_pixels* form);

/* Makes a frame of arrays, which may be views of your memory. It copies nothing. */
PIXMOOR_API pixmoor_status pixmoor_frame_from_planes(const pixmoor_video_format* format,
                                                     const pixmoor_array planes[], int32_t count,
                                                     pixmoor_frame* frame);
/* Converts RGB or RGBA of u8 or u16. The frame has the array's size, whatever the format says. */
PIXMOOR_API pixmoor_status pixmoor_frame_from_rgb(pixmoor_stream stream, pixmoor_array rgb,
                                                  const pixmoor_video_format* format, pixmoor_frame* frame);
/* Converts to another format, and keeps the size and time. HDR that the format cannot hold is tone-mapped. */
PIXMOOR_API pixmoor_status pixmoor_frame_convert(pixmoor_stream stream, pixmoor_frame source,
                                                 const pixmoor_video_format* format, pixmoor_frame* frame);
/* Follows the rules of operators.h. A given result may be RGB or RGBA, of u8 or u16. */
PIXMOOR_API pixmoor_status pixmoor_frame_to_rgb(pixmoor_stream stream, pixmoor_frame frame,
                                                pixmoor_array* result);
/* The time is in seconds. It is 0 unless the frame was read or pulled. */
PIXMOOR_API pixmoor_status pixmoor_frame_describe(pixmoor_frame frame, pixmoor_video_format* format,
                                                  double* time);
/* Gives a view of one plane. */
PIXMOOR_API pixmoor_status pixmoor_frame_plane(pixmoor_frame frame, int32_t index, pixmoor_array* plane);

/* Reading. All but Y4M need pixmoor's FFmpeg module. */

typedef struct pixmoor_video_reader_options {
  uint32_t size;
  pixmoor_bool software_decoding; /* Leaves NVDEC out. */
  const char* demuxer_options;    /* For FFmpeg, one a line, such as "video_size=1280x720"; or NULL. */
} pixmoor_video_reader_options;
#define PIXMOOR_VIDEO_READER_DEFAULTS {sizeof(pixmoor_video_reader_options), 0, NULL}

typedef struct pixmoor_video_reader_info {
  uint32_t size;
  int32_t quarter_turns; /* Clockwise, to make the frames upright. */
  double frame_rate;
  double duration; /* In seconds; 0 if the file does not state it. */
  pixmoor_bool is_live;
  pixmoor_bool has_audio;
  const char* decoder;
} pixmoor_video_reader_info;

/* Opens a file, a pipe, a V4L2 device or an address, and waits until its format is known. */
PIXMOOR_API pixmoor_status pixmoor_video_reader_open(pixmoor_device device, const char* location,
                                                     const pixmoor_video_reader_options* options,
                                                     pixmoor_video_reader* reader);
PIXMOOR_API pixmoor_status pixmoor_video_reader_describe(pixmoor_video_reader reader,
                                                         pixmoor_video_format* format,
                                                         pixmoor_video_reader_info* info);
/* Gives the next frame in new memory, or NULL at the end. */
PIXMOOR_API pixmoor_status pixmoor_video_reader_read(pixmoor_video_reader reader, pixmoor_frame* frame);
/* Goes to the frame nearest to that time. Only for files. */
PIXMOOR_API pixmoor_status pixmoor_video_reader_seek(pixmoor_video_reader reader, double time);
/* Ends the video. A read that waits on another thread returns. */
PIXMOOR_API pixmoor_status pixmoor_video_reader_stop(pixmoor_video_reader reader);

/* Writing */

/* How a video is encoded and tagged. */
typedef struct pixmoor_video_writer_options {
  uint32_t size;
  int32_t quality;       /* As x264's CRF, from 1 to 51: lower is better. */
  int32_t bit_depth;     /* 8, 10, or 0 for 10 where the frames are HDR and the output can hold that. */
  int32_t quarter_turns; /* Tags the video to be turned. */
  pixmoor_colour_primaries rgb_primaries; /* This and the next are of RGB arrays. A frame has its own. */
  pixmoor_transfer_curve rgb_transfer;
  pixmoor_bool live;      /* The encoder holds no frame back. */
  pixmoor_bool force;     /* Replaces a video that pixmoor did not write. */
  pixmoor_bool is_sphere; /* Tags the video as a sphere, which lacks the next two shares of its height. */
  double missing_top;
  double missing_bottom;
} pixmoor_video_writer_options;
#define PIXMOOR_VIDEO_WRITER_DEFAULTS {sizeof(pixmoor_video_writer_options), 20, 0, 0, 0, 0, 0, 0, 0, 0, 0}

/* The first frame sets the size and colours. `audio_from` is NULL, or a reader whose audio is kept. */
PIXMOOR_API pixmoor_status pixmoor_video_writer_open(pixmoor_device device, const char* location,
                                                     double frame_rate,
                                                     const pixmoor_video_writer_options* options,
                                                     pixmoor_video_reader audio_from,
                                                     pixmoor_video_writer* writer);
/* A frame whose time is not after the last one's follows that by an interval, so every time may be 0. */
PIXMOOR_API pixmoor_status pixmoor_video_writer_write(pixmoor_video_writer writer, pixmoor_frame frame,
                                                      double time);
PIXMOOR_API pixmoor_status pixmoor_video_writer_write_rgb(pixmoor_video_writer writer, pixmoor_array rgb,
                                                          double time);
/* Puts the file in its place. A writer that is released without this keeps its frames, as NAME.partial.EXT if
 * there is an earlier file. */
PIXMOOR_API pixmoor_status pixmoor_video_writer_finish(pixmoor_video_writer writer);

/* NOLINTEND(performance-enum-size) */
#ifdef __cplusplus
}
#endif
#endif
