// The features that the kernels and queues need.
#pragma once

#include <vulkan/vulkan_core.h>

#include "runtime/backend.h"

namespace pixmoor::backend::vulkan {

/// A chain of structures that has room for them all.
struct FeatureChain : Resource {
  FeatureChain();
  void enable_needed();

  VkPhysicalDeviceFeatures2 core{};
  VkPhysicalDeviceVulkan11Features v11{};
  VkPhysicalDeviceVulkan12Features v12{};
  VkPhysicalDeviceVulkan13Features v13{};
};

/// The name of one that is on neither in a chain of structures nor in `core`, or null. Either may be null.
const char* find_missing_feature(const void* chain, const VkPhysicalDeviceFeatures* core);

}  // namespace pixmoor::backend::vulkan
