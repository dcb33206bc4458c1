#include "backends/drivers.h"

#include <array>

#include "pixmoor/error.h"

namespace pixmoor::backend {

#ifndef PIXMOOR_HAS_CUDA
namespace {
constexpr const char* no_cuda = "this build has no CUDA kernels; install the CUDA toolkit and build again";
}
std::vector<DeviceInfo> cuda::list() { throw DeviceError(no_cuda); }
std::unique_ptr<Context> cuda::open(int /*index*/) { throw DeviceError(no_cuda); }
AdoptedContext cuda::adopt(const NativeContext& /*context*/) { throw DeviceError(no_cuda); }
void push_range(const char* /*name*/) {}
void pop_range() {}
#endif

std::span<const Driver> drivers() {
  static constexpr std::array all{
      Driver{Api::cuda, "cuda", cuda::list, cuda::open, cuda::adopt},
      Driver{Api::vulkan, "vulkan", vulkan::list, vulkan::open, vulkan::adopt},
      Driver{Api::opencl, "opencl", opencl::list, opencl::open, opencl::adopt},
      Driver{Api::cpu, "cpu", cpu::list, cpu::open, nullptr},
  };
  return all;
}

}  // namespace pixmoor::backend
