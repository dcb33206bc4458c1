#include "io/video/ffmpeg/cuda_frames.h"

#include <utility>

// FFmpeg's hwcontext_cuda.h needs only these two CUDA types, and skips cuda.h if CUDA_VERSION is defined.
#define CUDA_VERSION 1
using CUcontext = CUctx_st*;
using CUstream = CUstream_st*;
extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>
}

namespace pixmoor::ffmpeg {

Owner<AVBufferRef> adopt_cuda(CUctx_st* context, CUstream_st* stream) {
  Owner<AVBufferRef> device(context != nullptr ? av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA) : nullptr);
  if (!device) return nullptr;
  auto& cuda = *static_cast<AVCUDADeviceContext*>(reinterpret_cast<AVHWDeviceContext*>(device->data)->hwctx);
  cuda.cuda_ctx = context;
  cuda.stream = stream;
  return av_hwdevice_ctx_init(device.get()) >= 0 ? std::move(device) : nullptr;
}

Owner<AVBufferRef> make_cuda_pool(CUctx_st* context, AVPixelFormat layout, int width, int height) {
  const Owner<AVBufferRef> device = adopt_cuda(context, nullptr);
  if (!device) return nullptr;
  Owner<AVBufferRef> pool(allocated(av_hwframe_ctx_alloc(device.get())));
  auto& frames = *reinterpret_cast<AVHWFramesContext*>(pool->data);
  frames.format = AV_PIX_FMT_CUDA;
  frames.sw_format = layout;
  frames.width = width;
  frames.height = height;
  return av_hwframe_ctx_init(pool.get()) >= 0 ? std::move(pool) : nullptr;
}

}  // namespace pixmoor::ffmpeg
