#pragma once

#include "backends/opencl/opencl_gpu.h"

namespace pixmoor::backend::opencl {

std::unique_ptr<Interop> make_interop(std::shared_ptr<Gpu> gpu);

}  // namespace pixmoor::backend::opencl
