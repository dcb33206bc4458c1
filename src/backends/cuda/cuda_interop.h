#pragma once

#include "backends/cuda/cuda_gpu.h"

namespace pixmoor::backend::cuda {

std::unique_ptr<Interop> make_interop(std::shared_ptr<Gpu> gpu);

}  // namespace pixmoor::backend::cuda
