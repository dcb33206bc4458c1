// A Vulkan layer for tests, which makes any device look like a phone's: Vulkan 1.1, few extensions, small
// limits, and cached memory that is not coherent. It ends the process when a program assumes more.
#pragma once

#include <vulkan/vulkan_core.h>

#include <map>
#include <string_view>

// clang-format off
#define PHONE_INSTANCE_FUNCTIONS(X) \
  X(vkGetInstanceProcAddr) X(vkEnumerateDeviceExtensionProperties) X(vkGetPhysicalDeviceProperties) \
  X(vkGetPhysicalDeviceProperties2) X(vkGetPhysicalDeviceFeatures2) X(vkGetPhysicalDeviceFormatProperties2) \
  X(vkGetPhysicalDeviceMemoryProperties) X(vkGetPhysicalDeviceMemoryProperties2)
#define PHONE_DEVICE_FUNCTIONS(X) \
  X(vkGetDeviceProcAddr) X(vkCreateShaderModule) X(vkGetBufferMemoryRequirements) X(vkAllocateMemory) \
  X(vkFreeMemory) X(vkMapMemory)
// clang-format on
#define PHONE_DECLARE(name) PFN_##name name = nullptr;

namespace pixmoor::phone {

inline constexpr VkDeviceSize atom_bytes = 256;

/// The functions of the next layer, or of the driver.
struct NextInstance {
  PHONE_INSTANCE_FUNCTIONS(PHONE_DECLARE)
  VkInstance handle = VK_NULL_HANDLE;
};
struct NextDevice {
  PHONE_DEVICE_FUNCTIONS(PHONE_DECLARE)
  VkPhysicalDevice physical = VK_NULL_HANDLE;
};

NextInstance next_of(VkPhysicalDevice device);
NextDevice next_of(VkDevice device);

[[noreturn]] void refuse(std::string_view what);

/// The functions that the layer replaces, by name.
using Hooks = std::map<std::string_view, PFN_vkVoidFunction>;

/// The first template argument is the PFN type, which checks the function's signature.
template <class Function>
PFN_vkVoidFunction hook(Function function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}
#define PHONE_HOOK(name, function) {#name, hook<PFN_##name>(function)}

Hooks version_hooks();
Hooks memory_hooks();

bool is_newer_command(std::string_view name);
void require_old(const VkDeviceCreateInfo& info);

}  // namespace pixmoor::phone
