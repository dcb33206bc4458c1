// Vulkan 1.1 through its loader, loaded at run time. An old loader exports nothing newer, so Gpu loads that.
#pragma once

#include <vulkan/vulkan_core.h>

#include "backends/driver_support.h"
#include "backends/vulkan/vulkan_enumerate.h"

// clang-format off
#define PIXMOOR_VULKAN_FUNCTIONS(X) \
  X(vkCreateInstance) X(vkEnumeratePhysicalDevices) X(vkGetPhysicalDeviceProperties) \
  X(vkGetPhysicalDeviceProperties2) X(vkGetPhysicalDeviceFeatures2) X(vkGetPhysicalDeviceMemoryProperties) \
  X(vkGetPhysicalDeviceQueueFamilyProperties)  \
  X(vkCreateDevice) X(vkDestroyDevice) X(vkGetDeviceQueue) X(vkQueueSubmit) X(vkDeviceWaitIdle) \
  X(vkAllocateMemory) X(vkFreeMemory) X(vkMapMemory) X(vkCreateBuffer) X(vkDestroyBuffer) \
  X(vkGetBufferMemoryRequirements) X(vkBindBufferMemory) \
  X(vkCreateImage) X(vkDestroyImage) X(vkGetImageMemoryRequirements) X(vkBindImageMemory) \
  X(vkCreateImageView) X(vkDestroyImageView) X(vkCreateSampler) X(vkDestroySampler) \
  X(vkCreateDescriptorSetLayout) X(vkDestroyDescriptorSetLayout) X(vkCreateDescriptorPool) \
  X(vkDestroyDescriptorPool) X(vkAllocateDescriptorSets) X(vkUpdateDescriptorSets) \
  X(vkCreatePipelineLayout) X(vkDestroyPipelineLayout) X(vkCreateShaderModule) X(vkDestroyShaderModule) \
  X(vkCreateComputePipelines) X(vkDestroyPipeline) \
  X(vkCreatePipelineCache) X(vkDestroyPipelineCache) X(vkGetPipelineCacheData) \
  X(vkCreateSemaphore) X(vkDestroySemaphore) X(vkFlushMappedMemoryRanges) X(vkInvalidateMappedMemoryRanges) \
  X(vkCreateCommandPool) X(vkDestroyCommandPool) X(vkAllocateCommandBuffers) \
  X(vkBeginCommandBuffer) X(vkEndCommandBuffer) X(vkCmdPipelineBarrier) X(vkCmdBindPipeline) \
  X(vkCmdBindDescriptorSets) X(vkCmdPushConstants) X(vkCmdDispatch) X(vkCmdCopyBuffer) X(vkCmdFillBuffer) \
  X(vkCmdCopyBufferToImage) X(vkCmdExecuteCommands) X(vkQueueWaitIdle) \
  X(vkCreateQueryPool) X(vkDestroyQueryPool) X(vkCmdResetQueryPool) X(vkCmdWriteTimestamp) \
  X(vkGetQueryPoolResults) X(vkGetInstanceProcAddr) X(vkGetDeviceProcAddr) \
  X(vkEnumerateDeviceExtensionProperties) X(vkGetPhysicalDeviceFormatProperties) \
  X(vkGetPhysicalDeviceFormatProperties2) X(vkGetPhysicalDeviceMemoryProperties2)
// clang-format on

namespace pixmoor::backend::vulkan {

struct Functions {
  Functions();
  PIXMOOR_VULKAN_FUNCTIONS(PIXMOOR_DECLARE_FUNCTION)
};

/// Loads the loader on first use, or throws DeviceError.
const Functions& api();

/// Throws ResourceError or DeviceError unless `result` is a success.
void check(VkResult result, std::string_view action);

/// A zeroed Vulkan structure with its type set.
template <class T>
T structure(VkStructureType type) {
  T value{};
  value.sType = type;
  return value;
}

VkPhysicalDeviceProperties properties_of(VkPhysicalDevice device);

/// Queries the property structure `T`, whose sType is `type`.
template <class T>
T properties_of(VkPhysicalDevice device, VkStructureType type) {
  auto wanted = structure<T>(type);
  auto chain = structure<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
  chain.pNext = &wanted;
  api().vkGetPhysicalDeviceProperties2(device, &chain);
  return wanted;
}

std::vector<VkExtensionProperties> extensions_of(VkPhysicalDevice device);

/// One instance serves the whole process.
VkInstance instance();

std::vector<VkPhysicalDevice> all_devices();

DeviceInfo describe(VkPhysicalDevice device);

/// The free bytes of the largest device-local heap, or 0 if the driver lacks VK_EXT_memory_budget.
std::uint64_t free_local_bytes(VkPhysicalDevice device);

}  // namespace pixmoor::backend::vulkan
