#include "window/gpu.h"

#include <algorithm>

#include "backends/vulkan/vulkan_enumerate.h"
#include "backends/vulkan/vulkan_features.h"
#include "backends/vulkan/vulkan_listing.h"
#include "backends/vulkan/vulkan_sharing.h"
#include "base/fail.h"
#include "platform/messages.h"

namespace pixmoor::window {

using backend::vulkan::enumerate;

void check(VkResult result, std::string_view action) {
  if (result < 0) fail<DeviceError>("Vulkan could not {}: error {}", action, static_cast<int>(result));
}

Gpu::Gpu(const WindowSystem& system, std::optional<int> index) {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pApplicationName = "pixmoor",
                                      .apiVersion = backend::vulkan::newest_version};
  const VkInstanceCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
      .pApplicationInfo = &application,
      .enabledExtensionCount = static_cast<std::uint32_t>(system.extensions.size()),
      .ppEnabledExtensionNames = system.extensions.data()};
  if (vkCreateInstance(&info, nullptr, &instance) != VK_SUCCESS) {
    fail<DeviceError>("the viewer needs a Vulkan driver; install your GPU's{}",
                      platform::advice(", or mesa-vulkan-drivers", ""));
  }
  handles_.add([this] { vkDestroyInstance(instance, nullptr); });
  if (system.create_surface) {
    surface = system.create_surface(instance);
    handles_.add([this] { vkDestroySurfaceKHR(instance, surface, nullptr); });
  }
  choose(index);
  open();
}

void Gpu::choose(std::optional<int> index) {
  const auto devices = backend::vulkan::ranked_devices(
      instance, {vkEnumeratePhysicalDevices, vkGetPhysicalDeviceProperties, vkGetPhysicalDeviceProperties2,
                 vkEnumerateDeviceExtensionProperties});
  for (int i = 0; i < std::ssize(devices); ++i) {
    const auto& [card, hidden] = devices[i];
    if (index == i && !hidden.empty()) fail<DeviceError>("device vulkan:{} cannot be used: {}", i, hidden);
    if (!hidden.empty()) continue;
    VkPhysicalDeviceProperties properties{};
    vkGetPhysicalDeviceProperties(card, &properties);
    if (index.value_or(i) != i || properties.apiVersion < backend::vulkan::oldest_version) continue;
    const auto families = enumerate<VkQueueFamilyProperties>(vkGetPhysicalDeviceQueueFamilyProperties, card);
    for (family = 0; family < families.size(); ++family) {
      constexpr VkQueueFlags needed = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
      VkBool32 presents = VK_TRUE;
      if (surface != VK_NULL_HANDLE) vkGetPhysicalDeviceSurfaceSupportKHR(card, family, surface, &presents);
      if ((families[family].queueFlags & needed) != needed || presents == VK_FALSE) continue;
      number = i;
      physical = card;
      tick_ms = families[family].timestampValidBits > 0 ? properties.limits.timestampPeriod / 1e6 : 0;
      return;
    }
  }
  if (index)
    fail<DeviceError>("--device vulkan:{}: there is no such device that can draw the window", *index);
  fail<DeviceError>("no device of Vulkan 1.1 can draw the window; install your GPU's driver{}",
                    platform::advice(", or mesa-vulkan-drivers", ""));
}

void Gpu::open() {
  const auto present =
      enumerate<VkExtensionProperties>(vkEnumerateDeviceExtensionProperties, physical, nullptr);
  // These extensions share memory and semaphores with CUDA, so that its pictures can be shown.
  std::vector<const char*> names{backend::vulkan::sharing::memory_extension,
                                 backend::vulkan::sharing::semaphore_extension};
  std::erase_if(names, [&](const char* name) { return !backend::vulkan::has_extension(present, name); });
  if (surface != VK_NULL_HANDLE) names.push_back(VK_KHR_SWAPCHAIN_EXTENSION_NAME);
  VkPhysicalDeviceProperties properties{};
  vkGetPhysicalDeviceProperties(physical, &properties);
  const backend::vulkan::FeatureChain features(physical, properties.apiVersion, present,
                                               vkGetPhysicalDeviceFeatures2);
  if (const char* missing = backend::vulkan::find_missing_feature(&features.head, nullptr))
    fail<DeviceError>("device vulkan:{} cannot draw the window: it lacks the feature {}", number, missing);
  names.insert(names.end(), features.extensions.begin(), features.extensions.end());
  const float priority = 1;
  const VkDeviceQueueCreateInfo queues{
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features.head,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queues,
                                .enabledExtensionCount = static_cast<std::uint32_t>(names.size()),
                                .ppEnabledExtensionNames = names.data()};
  check(vkCreateDevice(physical, &info, nullptr, &device), "open the window's device (see pixmoor doctor)");
  handles_.add([this] { vkDestroyDevice(device, nullptr); });
  vkGetDeviceQueue(device, family, 0, &queue);
  adopted = adopt_device(VulkanDevice{instance, physical, device, family, queue, &info});
  buffer_address = backend::vulkan::promoted_function<PFN_vkGetBufferDeviceAddress>(
      vkGetDeviceProcAddr, device, "vkGetBufferDeviceAddress");
}

}  // namespace pixmoor::window
