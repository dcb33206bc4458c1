#include "backends/vulkan/vulkan_api.h"

#include <algorithm>

#include "backends/drivers.h"

namespace pixmoor::backend::vulkan {
namespace {

// One instance serves the whole process.
VkInstance instance() {
  static VkInstance handle = [] {
    auto application = structure<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
    application.pEngineName = "pixmoor";
    application.apiVersion = VK_API_VERSION_1_3;
    auto info = structure<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
    info.pApplicationInfo = &application;
    VkInstance created = VK_NULL_HANDLE;
    const VkResult result = api().vkCreateInstance(&info, nullptr, &created);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER) {
      fail<DeviceError>("no Vulkan driver was found; install your GPU's");
    }
    check(result, "start");
    return created;
  }();
  return handle;
}

std::uint64_t local_memory_bytes(VkPhysicalDevice device) {
  VkPhysicalDeviceMemoryProperties memory{};
  api().vkGetPhysicalDeviceMemoryProperties(device, &memory);
  std::uint64_t largest = 0;
  for (const VkMemoryHeap& heap : std::span(memory.memoryHeaps, memory.memoryHeapCount)) {
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) largest = std::max(largest, heap.size);
  }
  return largest;
}

std::string driver_of(VkPhysicalDevice device) {
  const std::uint32_t version = properties_of(device).apiVersion;
  std::string text = fmt::format("Vulkan {}.{}.{}", VK_API_VERSION_MAJOR(version),
                                 VK_API_VERSION_MINOR(version), VK_API_VERSION_PATCH(version));
  if (version < VK_API_VERSION_1_2) return text;
  auto driver =
      structure<VkPhysicalDeviceDriverProperties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
  auto properties = structure<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
  properties.pNext = &driver;
  api().vkGetPhysicalDeviceProperties2(device, &properties);
  return fmt::format("{}, {} {}", text, driver.driverName, driver.driverInfo);
}

std::string find_problem(VkPhysicalDevice device) {
  const VkPhysicalDeviceProperties properties = properties_of(device);
  if (properties.apiVersion < VK_API_VERSION_1_3) return "it lacks Vulkan 1.3; update its driver";
  if (properties.limits.maxComputeWorkGroupInvocations < 256) {
    return "its workgroups hold fewer than 256 invocations";
  }
  FeatureChain features;
  api().vkGetPhysicalDeviceFeatures2(device, &features.core);
  for (const auto& [flag, name] : features.needed()) {
    if (*flag == VK_FALSE) return fmt::format("it lacks the feature {}; update its driver", name);
  }
  return {};
}

}  // namespace

Functions::Functions() {
  const DriverLibrary library("libvulkan.so.1", "install libvulkan1 and your GPU's Vulkan driver");
  PIXMOOR_VULKAN_FUNCTIONS(PIXMOOR_LOAD_FUNCTION)
}

const Functions& api() {
  static const Functions functions;
  return functions;
}

void check(VkResult result, std::string_view action) {
  if (result == VK_SUCCESS) return;
  if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY) {
    fail<ResourceError>("Vulkan ran out of memory trying to {}", action);
  }
  if (result == VK_ERROR_DEVICE_LOST) fail<DeviceError>("Vulkan could not {}: the device was lost", action);
  fail<DeviceError>("Vulkan could not {}: error {}", action, static_cast<int>(result));
}

FeatureChain::FeatureChain() {
  core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
  v11.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES;
  v12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
  v13.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES;
  core.pNext = &v11;
  v11.pNext = &v12;
  v12.pNext = &v13;
}

std::vector<std::pair<VkBool32*, const char*>> FeatureChain::needed() {
  return {{&core.features.shaderInt16, "shaderInt16"},
          {&v11.storageBuffer16BitAccess, "storageBuffer16BitAccess"},
          {&v12.storageBuffer8BitAccess, "storageBuffer8BitAccess"},
          {&v12.shaderInt8, "shaderInt8"},
          {&v12.scalarBlockLayout, "scalarBlockLayout"},
          {&v12.bufferDeviceAddress, "bufferDeviceAddress"},
          {&v12.timelineSemaphore, "timelineSemaphore"},
          {&v13.maintenance4, "maintenance4"},
          {&v13.shaderIntegerDotProduct, "shaderIntegerDotProduct"}};
}

VkPhysicalDeviceProperties properties_of(VkPhysicalDevice device) {
  VkPhysicalDeviceProperties properties{};
  api().vkGetPhysicalDeviceProperties(device, &properties);
  return properties;
}

std::vector<VkPhysicalDevice> all_devices() {
  std::uint32_t count = 0;
  api().vkEnumeratePhysicalDevices(instance(), &count, nullptr);
  if (count == 0) fail<DeviceError>("no Vulkan driver reports a device; install your GPU's Vulkan driver");
  std::vector<VkPhysicalDevice> devices(count);
  check(api().vkEnumeratePhysicalDevices(instance(), &count, devices.data()), "list devices");
  std::ranges::stable_sort(devices, {}, [](VkPhysicalDevice device) {
    const VkPhysicalDeviceType type = properties_of(device).deviceType;
    return std::pair(type == VK_PHYSICAL_DEVICE_TYPE_CPU, type != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU);
  });
  return devices;
}

std::vector<DeviceInfo> list() {
  std::vector<DeviceInfo> devices;
  for (VkPhysicalDevice device : all_devices()) {
    const VkPhysicalDeviceProperties properties = properties_of(device);
    DeviceInfo& info = devices.emplace_back();
    info.name = properties.deviceName;
    info.is_gpu = properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU;
    info.memory_bytes = local_memory_bytes(device);
    info.driver = driver_of(device);
    info.problem = find_problem(device);
  }
  return devices;
}

}  // namespace pixmoor::backend::vulkan
