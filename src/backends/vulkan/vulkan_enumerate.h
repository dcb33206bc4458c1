// Helpers for Vulkan's lists and extensions, which work with whichever loader the caller has.
#pragma once

#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pixmoor::backend::vulkan {

/// Calls a Vulkan enumeration function once for the count and once for the items, and returns the items.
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

/// Finds a function of a KHR extension that is enabled, or else the core function `name` that it became.
/// Returns null if the device has neither.
template <class Function>
Function promoted_function(PFN_vkGetDeviceProcAddr find, VkDevice device, const std::string& name) {
  const PFN_vkVoidFunction of_extension = find(device, (name + "KHR").c_str());
  return reinterpret_cast<Function>(of_extension != nullptr ? of_extension : find(device, name.c_str()));
}

}  // namespace pixmoor::backend::vulkan
