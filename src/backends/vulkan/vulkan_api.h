// Vulkan 1.3 through its loader, loaded at run time.
#pragma once

#include <vulkan/vulkan_core.h>

#include "backends/driver_support.h"

// clang-format off
#define PIXMOOR_VULKAN_FUNCTIONS(X) \
  X(vkCreateInstance) X(vkEnumeratePhysicalDevices) X(vkGetPhysicalDeviceProperties) \
  X(vkGetPhysicalDeviceProperties2) X(vkGetPhysicalDeviceFeatures2) X(vkGetPhysicalDeviceMemoryProperties) \
  X(vkGetPhysicalDeviceQueueFamilyProperties) X(vkGetPhysicalDeviceFormatProperties) \
  X(vkCreateDevice) X(vkDestroyDevice) X(vkGetDeviceQueue) X(vkQueueSubmit) X(vkDeviceWaitIdle) \
  X(vkAllocateMemory) X(vkFreeMemory) X(vkMapMemory) X(vkCreateBuffer) X(vkDestroyBuffer) \
  X(vkGetBufferMemoryRequirements) X(vkBindBufferMemory) X(vkGetBufferDeviceAddress) \
  X(vkCreateImage) X(vkDestroyImage) X(vkGetImageMemoryRequirements) X(vkBindImageMemory) \
  X(vkCreateImageView) X(vkDestroyImageView) X(vkCreateSampler) X(vkDestroySampler) \
  X(vkCreateDescriptorSetLayout) X(vkDestroyDescriptorSetLayout) X(vkCreateDescriptorPool) \
  X(vkDestroyDescriptorPool) X(vkAllocateDescriptorSets) X(vkUpdateDescriptorSets) \
  X(vkCreatePipelineLayout) X(vkDestroyPipelineLayout) X(vkCreateShaderModule) X(vkDestroyShaderModule) \
  X(vkCreateComputePipelines) X(vkDestroyPipeline) \
  X(vkCreatePipelineCache) X(vkDestroyPipelineCache) X(vkGetPipelineCacheData) \
  X(vkCreateSemaphore) X(vkDestroySemaphore) X(vkWaitSemaphores) X(vkGetSemaphoreCounterValue) \
  X(vkCreateCommandPool) X(vkDestroyCommandPool) X(vkAllocateCommandBuffers) \
  X(vkBeginCommandBuffer) X(vkEndCommandBuffer) X(vkCmdPipelineBarrier) X(vkCmdBindPipeline) \
  X(vkCmdBindDescriptorSets) X(vkCmdPushConstants) X(vkCmdDispatch) X(vkCmdCopyBuffer) X(vkCmdFillBuffer) \
  X(vkCmdCopyBufferToImage)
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

/// All devices, discrete GPUs first and software last.
std::vector<VkPhysicalDevice> all_devices();

/// The chain of feature structures that holds what the kernels need.
struct FeatureChain : Resource {
  FeatureChain();
  /// Each needed feature's flag in this chain, and its name.
  std::vector<std::pair<VkBool32*, const char*>> needed();

  VkPhysicalDeviceFeatures2 core{};
  VkPhysicalDeviceVulkan11Features v11{};
  VkPhysicalDeviceVulkan12Features v12{};
  VkPhysicalDeviceVulkan13Features v13{};
};

}  // namespace pixmoor::backend::vulkan
