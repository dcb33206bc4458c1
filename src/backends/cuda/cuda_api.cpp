#include "backends/cuda/cuda_api.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "backends/drivers.h"

namespace pixmoor::backend::cuda {

Functions::Functions() {
  const SharedLibrary library("cuda", 1, "install NVIDIA's driver");
  PIXMOOR_CUDA_FUNCTIONS(PIXMOOR_LOAD_FUNCTION)
  library.load(elapsed_time, "cuEventElapsedTime");
  library.load_if_present(record_context, "cuCtxRecordEvent");
}

const Functions& api() {
  static const Functions functions;
  return functions;
}

void check(CUresult result, std::string_view action) {
  if (result == CUDA_SUCCESS) return;
  if (result == CUDA_ERROR_OUT_OF_MEMORY) fail<ResourceError>("CUDA ran out of memory trying to {}", action);
  const char* cause = nullptr;
  api().cuGetErrorString(result, &cause);
  const bool wrong_build =
      result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  fail<DeviceError>("CUDA could not {}: {}{}", action, cause != nullptr ? cause : "unknown error",
                    wrong_build ? "; add this card to PIXMOOR_CUDA_ARCHITECTURES and build again" : "");
}

std::vector<DeviceInfo> list() {
  check(api().cuInit(0), "start");
  constexpr std::array built_for{PIXMOOR_CUDA_BUILT_FOR};
  int count = 0;
  int driver_version = 0;
  check(api().cuDeviceGetCount(&count), "count devices");
  check(api().cuDriverGetVersion(&driver_version), "read the driver's version");
  if (count == 0) fail<DeviceError>("NVIDIA's driver reports no card");

  std::vector<DeviceInfo> devices(count);
  for (int i = 0; i < count; ++i) {
    CUdevice device = 0;
    std::array<char, 256> name{};
    std::size_t memory = 0;
    int major = 0;
    int minor = 0;
    constexpr std::string_view action = "describe a device";
    check(api().cuDeviceGet(&device, i), action);
    check(api().cuDeviceGetName(name.data(), name.size(), device), action);
    check(api().cuDeviceTotalMem(&memory, device), action);
    check(api().cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device), action);
    check(api().cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device), action);

    DeviceInfo& info = devices[i];
    info.name = name.data();
    info.is_gpu = true;
    info.memory_bytes = memory;
    info.driver = fmt::format("CUDA {}.{}, architecture {}{}; built with CUDA {}.{} for {}, and PTX",
                              driver_version / 1000, driver_version % 1000 / 10, major, minor,
                              CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10, fmt::join(built_for, ", "));
    // Machine code runs on its own generation, from its own minor version up.
    const bool has_machine_code =
        std::ranges::any_of(built_for, [&](int built) { return built / 10 == major && built % 10 <= minor; });
    const std::string rebuild = fmt::format("build with -DPIXMOOR_CUDA_ARCHITECTURES={}{}", major, minor);
    if (major * 10 + minor < 75) {
      info.problem = fmt::format("compute capability {}.{} is below 7.5; use Vulkan or OpenCL", major, minor);
    } else if (driver_version / 1000 < CUDA_VERSION / 1000) {
      info.problem = fmt::format("the driver is for CUDA {} and this build needs {}; update the driver",
                                 driver_version / 1000, CUDA_VERSION / 1000);
    } else if (!has_machine_code && driver_version < CUDA_VERSION) {
      info.problem =
          "this build has no machine code for the card, and the driver is too old to compile its PTX; update "
          "the driver, or " +
          rebuild;
    } else if (!has_machine_code) {
      info.advice = "this build has no machine code for the card, so the first start is slow; " + rebuild;
    }
  }
  return devices;
}

}  // namespace pixmoor::backend::cuda
