#include "backends/opencl/opencl_api.h"

#include <algorithm>
#include <mutex>

#include "backends/drivers.h"
#include "backends/visible_cards.h"
#include "platform/messages.h"

namespace pixmoor::backend::opencl {
namespace {

bool is_gpu(cl_device_id device) {
  return (device_property<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
}

std::string find_problem(cl_device_id device) {
  const std::string version = device_text(device, CL_DEVICE_VERSION);
  if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1")) {
    return "it lacks OpenCL 1.2; update its driver";
  }
  if (device_property<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) return "it has no compiler";
  if (device_property<cl_bool>(device, CL_DEVICE_AVAILABLE) == CL_FALSE) return "it is not available";
  if (device_property<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE) == CL_FALSE) return "it is big-endian";
  // OpenCL's embedded profile may leave out these parts of IEEE 754.
  constexpr cl_device_fp_config ieee = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
  if ((device_property<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) & ieee) != ieee)
    return "its floats lack infinity, NaN or rounding to nearest";
  const auto sides = device_property<std::array<std::size_t, 16>>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  if (std::min({device_property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), sides[0], sides[1]}) <
      256) {
    return "its workgroups hold fewer than 256 invocations";
  }
  return {};
}

Card card_of(cl_device_id device) {
  if (!is_gpu(device)) return {};
  Card card{.vendor = device_property<cl_uint>(device, CL_DEVICE_VENDOR_ID)};
  // Drivers refuse the queries of extensions that they lack.
  const auto ask = [&](cl_device_info name, auto& value) {
    return api().clGetDeviceInfo(device, name, sizeof value, value.data(), nullptr) == CL_SUCCESS;
  };
  constexpr cl_device_info uuid_khr = 0x106A;
  constexpr cl_device_info pci_bus_info_khr = 0x410F;
  constexpr cl_device_info topology_amd = 0x4037;
  if (std::array<std::uint8_t, 16> uuid{}; card.vendor == nvidia_vendor && ask(uuid_khr, uuid))
    card.uuid = nvidia_uuid(uuid);
  if (std::array<cl_uint, 4> pci{}; ask(pci_bus_info_khr, pci)) {
    card.pci_domain = static_cast<int>(pci[0]);
    card.pci_location = pci_location(pci[1], pci[2], pci[3]);
  } else if (std::array<std::uint8_t, 24> topology{};
             card.vendor == amd_vendor && ask(topology_amd, topology)) {
    card.pci_location = pci_location(topology[21], topology[22], topology[23]);
  }
  return card;
}

std::vector<ListedDevice<cl_device_id>> listed_devices() {
  // Some drivers are not safe against two threads that start them at once.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);

  cl_uint count = 0;
  api().clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  if (count > 0) check(api().clGetPlatformIDs(count, platforms.data(), nullptr), "list platforms");

  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    if (api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    devices.resize(devices.size() + count);
    check(
        api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, &devices[devices.size() - count], nullptr),
        "list devices");
  }
  if (devices.empty()) {
    fail<DeviceError>("no OpenCL driver reports a device; install your GPU's OpenCL driver");
  }
  std::ranges::stable_partition(devices, is_gpu);
  return visible_first(devices, card_of);
}

}  // namespace

Functions::Functions() {
  const SharedLibrary library(
      "OpenCL", 1,
      platform::advice("install your GPU's OpenCL driver, and on Debian ocl-icd-libopencl1",
                       "install your GPU's driver"));
  PIXMOOR_OPENCL_FUNCTIONS(PIXMOOR_LOAD_FUNCTION)
}

const Functions& api() {
  static const Functions functions;
  return functions;
}

void check(cl_int status, std::string_view action) {
  if (status == CL_SUCCESS) return;
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
      status == CL_INVALID_BUFFER_SIZE) {
    fail<ResourceError>("OpenCL ran out of memory trying to {}", action);
  }
  if (status == CL_INVALID_IMAGE_SIZE) fail<ResourceError>("the OpenCL device samples no image that large");
  fail<DeviceError>("OpenCL could not {}: error {}", action, status);
}

std::string device_text(cl_device_id device, cl_device_info name) {
  std::size_t size = 0;
  api().clGetDeviceInfo(device, name, 0, nullptr, &size);
  std::vector<char> text(size + 1);
  api().clGetDeviceInfo(device, name, size, text.data(), nullptr);
  return text.data();
}

std::string driver_of(cl_device_id device) {
  return fmt::format("{}, driver {}", device_text(device, CL_DEVICE_VERSION),
                     device_text(device, CL_DRIVER_VERSION));
}

std::vector<cl_device_id> all_devices() {
  std::vector<cl_device_id> devices;
  for (const auto& listed : listed_devices()) devices.push_back(listed.handle);
  return devices;
}

DeviceInfo describe(cl_device_id device) {
  DeviceInfo info;
  info.name = device_text(device, CL_DEVICE_NAME);
  info.is_gpu = is_gpu(device);
  info.memory_bytes = device_property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  info.driver = driver_of(device);
  info.problem = find_problem(device);
  return info;
}

std::vector<DeviceInfo> list() {
  std::vector<DeviceInfo> devices;
  for (const auto& [handle, hidden] : listed_devices()) {
    devices.push_back(describe(handle));
    if (!hidden.empty()) devices.back().problem = hidden;
  }
  return devices;
}

}  // namespace pixmoor::backend::opencl
