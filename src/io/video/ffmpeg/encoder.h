// Chooses a video encoder for a container, and sets it up.
#pragma once

#include "io/video/ffmpeg/ffmpeg.h"

namespace pixmoor::ffmpeg {

struct Encoder {
  Owner<AVCodecContext> context;  ///< It has `hw_frames_ctx` if it takes frames on the GPU.
  PixelFormat pixels;             ///< Of the frames that it takes.
};

/// Opens the first of the options' encoders that the container can hold and that takes the format.
std::optional<Encoder> open_encoder(const AVOutputFormat& container, const SinkOptions& options);

}  // namespace pixmoor::ffmpeg
