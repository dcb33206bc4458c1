// Lets FFmpeg work in pixmoor's CUDA context.
#pragma once

#include "io/video/ffmpeg/ffmpeg.h"

namespace pixmoor::ffmpeg {

/// FFmpeg's device over the context. Null if the context is, or if FFmpeg cannot use CUDA.
Owner<AVBufferRef> adopt_cuda(CUctx_st* context, CUstream_st* stream);

/// A pool of frames in the context's memory, which reuses those that are released. Null as for adopt_cuda().
Owner<AVBufferRef> make_cuda_pool(CUctx_st* context, AVPixelFormat layout, int width, int height);

}  // namespace pixmoor::ffmpeg
