#include "backends/drivers.h"

#include <array>

#include "pixmoor/error.h"

namespace pixmoor::backend {

#ifndef PIXMOOR_HAS_CUDA
std::vector<DeviceInfo> cuda::list() {
  throw DeviceError("this build has no CUDA kernels; install the CUDA toolkit and build again");
}
std::unique_ptr<Context> cuda::open(int /*index*/) { throw DeviceError("this build has no CUDA kernels"); }
#endif

std::span<const Driver> drivers() {
  static constexpr std::array all{
      Driver{Api::cuda, "cuda", cuda::list, cuda::open},
      Driver{Api::vulkan, "vulkan", vulkan::list, vulkan::open},
      Driver{Api::opencl, "opencl", opencl::list, opencl::open},
      Driver{Api::cpu, "cpu", cpu::list, cpu::open},
  };
  return all;
}

}  // namespace pixmoor::backend
