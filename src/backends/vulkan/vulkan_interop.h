#pragma once

#include "backends/vulkan/vulkan_gpu.h"

namespace pixmoor::backend::vulkan {

std::unique_ptr<Interop> make_interop(std::shared_ptr<Gpu> gpu);

}  // namespace pixmoor::backend::vulkan
