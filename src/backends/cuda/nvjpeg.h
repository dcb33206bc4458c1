#pragma once

#include "backends/cuda/cuda_gpu.h"
#include "runtime/jpeg_engine.h"

namespace pixmoor::backend::cuda {

/// Null without nvJPEG, or on a card that has no decoder in hardware: its kernels are slower than a few
/// cores.
std::shared_ptr<JpegDecoder> make_jpeg_decoder(const std::shared_ptr<Gpu>& gpu);

}  // namespace pixmoor::backend::cuda
