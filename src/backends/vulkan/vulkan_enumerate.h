// Vulkan's lists, through whichever loader the caller has.
#pragma once

#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

namespace pixmoor::backend::vulkan {

/// The list from a function that is called once for the count, and once for the items.
template <class Item, class Function, class... Arguments>
std::vector<Item> enumerate(Function function, Arguments... arguments) {
  std::uint32_t count = 0;
  function(arguments..., &count, nullptr);
  std::vector<Item> items(count);
  if (count > 0) function(arguments..., &count, items.data());
  items.resize(count);
  return items;
}

inline bool has_extension(std::span<const VkExtensionProperties> extensions, std::string_view name) {
  return std::ranges::any_of(extensions,
                             [&](const auto& extension) { return extension.extensionName == name; });
}

/// Discrete GPUs first and software last, which is how "vulkan:N" counts them.
inline std::vector<VkPhysicalDevice> ranked_devices(VkInstance instance, PFN_vkEnumeratePhysicalDevices list,
                                                    PFN_vkGetPhysicalDeviceProperties describe) {
  auto devices = enumerate<VkPhysicalDevice>(list, instance);
  std::ranges::stable_sort(devices, {}, [&](VkPhysicalDevice device) {
    VkPhysicalDeviceProperties properties{};
    describe(device, &properties);
    const VkPhysicalDeviceType type = properties.deviceType;
    return std::pair(type == VK_PHYSICAL_DEVICE_TYPE_CPU, type != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU);
  });
  return devices;
}

}  // namespace pixmoor::backend::vulkan
