#include "backends/vulkan/vulkan_api.h"

#include <algorithm>
#include <array>

#include "backends/drivers.h"
#include "backends/vulkan/vulkan_features.h"
#include "backends/vulkan/vulkan_listing.h"
#include "platform/messages.h"

namespace pixmoor::backend::vulkan {
namespace {

VkInstance create_instance() {
  auto application = structure<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
  application.pEngineName = "pixmoor";
  application.apiVersion = newest_version;
  auto info = structure<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
  info.pApplicationInfo = &application;
  // The loader itself provides this extension, so it is simply requested. Listing the extensions first would
  // load every driver twice.
  const char* labels = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  info.enabledExtensionCount = 1;
  info.ppEnabledExtensionNames = &labels;
  VkInstance created = VK_NULL_HANDLE;
  VkResult result = api().vkCreateInstance(&info, nullptr, &created);
  if (result == VK_ERROR_EXTENSION_NOT_PRESENT) {
    info.enabledExtensionCount = 0;
    result = api().vkCreateInstance(&info, nullptr, &created);
  }
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
    fail<DeviceError>("no Vulkan driver was found; install your GPU's");
  check(result, "start");
  return created;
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
  if (version < oldest_version ||
      (version < VK_API_VERSION_1_2 &&
       !has_extension(extensions_of(device), VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME)))
    return text;
  const auto driver = properties_of<VkPhysicalDeviceDriverProperties>(
      device, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
  return fmt::format("{}, {} {}", text, driver.driverName, driver.driverInfo);
}

std::string find_problem(VkPhysicalDevice device) {
  const VkPhysicalDeviceProperties properties = properties_of(device);
  if (properties.apiVersion < oldest_version) return "it lacks Vulkan 1.1; update its driver";
  const VkPhysicalDeviceLimits& limits = properties.limits;
  if (std::min({limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0],
                limits.maxComputeWorkGroupSize[1]}) < 256) {
    return "its workgroups hold fewer than 256 invocations";
  }
  const FeatureChain features(device, properties.apiVersion, extensions_of(device),
                              api().vkGetPhysicalDeviceFeatures2);
  if (const char* missing = find_missing_feature(&features.head, nullptr)) {
    return fmt::format("it lacks the feature {}; update its driver", missing);
  }
  return {};
}

std::vector<ListedDevice<VkPhysicalDevice>> listed_devices() {
  auto devices = ranked_devices(
      instance(), {api().vkEnumeratePhysicalDevices, api().vkGetPhysicalDeviceProperties,
                   api().vkGetPhysicalDeviceProperties2, api().vkEnumerateDeviceExtensionProperties});
  if (devices.empty())
    fail<DeviceError>("no Vulkan driver reports a device; install your GPU's Vulkan driver");
  return devices;
}

}  // namespace

Functions::Functions() {
  const SharedLibrary library(
      "vulkan", 1,
      platform::advice("install libvulkan1 and your GPU's Vulkan driver", "install your GPU's driver"));
  PIXMOOR_VULKAN_FUNCTIONS(PIXMOOR_LOAD_FUNCTION)
}

const Functions& api() {
  static const Functions functions;
  return functions;
}

void check(VkResult result, std::string_view action) {
  if (result == VK_SUCCESS) return;
  constexpr std::array shortages{VK_ERROR_OUT_OF_DEVICE_MEMORY, VK_ERROR_OUT_OF_HOST_MEMORY,
                                 VK_ERROR_OUT_OF_POOL_MEMORY, VK_ERROR_MEMORY_MAP_FAILED,
                                 VK_ERROR_TOO_MANY_OBJECTS};
  if (std::ranges::count(shortages, result) > 0) {
    fail<ResourceError>("Vulkan ran out of memory trying to {}", action);
  }
  if (result == VK_ERROR_DEVICE_LOST) fail<DeviceError>("Vulkan could not {}: the device was lost", action);
  fail<DeviceError>("Vulkan could not {}: error {}", action, static_cast<int>(result));
}

VkInstance instance() {
  static VkInstance handle = create_instance();
  return handle;
}

VkPhysicalDeviceProperties properties_of(VkPhysicalDevice device) {
  VkPhysicalDeviceProperties properties{};
  api().vkGetPhysicalDeviceProperties(device, &properties);
  return properties;
}

std::vector<VkExtensionProperties> extensions_of(VkPhysicalDevice device) {
  return enumerate<VkExtensionProperties>(api().vkEnumerateDeviceExtensionProperties, device, nullptr);
}

std::vector<VkPhysicalDevice> all_devices() {
  std::vector<VkPhysicalDevice> devices;
  for (const auto& listed : listed_devices()) devices.push_back(listed.handle);
  return devices;
}

DeviceInfo describe(VkPhysicalDevice device) {
  const VkPhysicalDeviceProperties properties = properties_of(device);
  DeviceInfo info;
  info.name = properties.deviceName;
  info.is_gpu = properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU;
  info.memory_bytes = local_memory_bytes(device);
  info.driver = driver_of(device);
  info.problem = find_problem(device);
  return info;
}

std::uint64_t free_local_bytes(VkPhysicalDevice device) {
  if (!has_extension(extensions_of(device), VK_EXT_MEMORY_BUDGET_EXTENSION_NAME)) return 0;
  auto budget = structure<VkPhysicalDeviceMemoryBudgetPropertiesEXT>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT);
  VkPhysicalDeviceMemoryProperties2 memory{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, &budget, {}};
  api().vkGetPhysicalDeviceMemoryProperties2(device, &memory);
  const auto& heaps = memory.memoryProperties.memoryHeaps;
  const auto heap =
      std::ranges::find(heaps, local_memory_bytes(device), &VkMemoryHeap::size) - std::begin(heaps);
  return std::max(budget.heapBudget[heap], budget.heapUsage[heap] + 1) - budget.heapUsage[heap];
}

std::vector<DeviceInfo> list() {
  std::vector<DeviceInfo> devices;
  for (const auto& [handle, hidden] : listed_devices()) {
    devices.push_back(describe(handle));
    if (!hidden.empty()) devices.back().problem = hidden;
  }
  return devices;
}

}  // namespace pixmoor::backend::vulkan
