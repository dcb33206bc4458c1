// The features that the kernels and queues need. Each comes from the core version or from its extension.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "runtime/backend.h"

namespace pixmoor::backend::vulkan {

inline constexpr std::uint32_t oldest_version = VK_API_VERSION_1_1;
/// What an instance asks for. An older loader or driver accepts this too, and gives its own version.
inline constexpr std::uint32_t newest_version = VK_API_VERSION_1_3;

/// What to create a device with: those features, required or optional, that it has, and their extensions.
class FeatureChain : public Resource {
 public:
  /// `version` and `offered` are the device's version, at least 1.1, and its extensions.
  FeatureChain(VkPhysicalDevice device, std::uint32_t version, std::span<const VkExtensionProperties> offered,
               PFN_vkGetPhysicalDeviceFeatures2 query);

  VkPhysicalDeviceFeatures2 head{};
  std::vector<const char*> extensions;

 private:
  /// The layout of any extension's feature structure that has at most four flags.
  struct Link {
    VkStructureType type;
    void* next;
    std::array<VkBool32, 4> flags;
  };

  std::deque<Link> links_;
};

/// Returns the name of a required feature that is enabled neither in the pNext `chain` nor in `core`, or null
/// if all are enabled. Either argument may be null.
const char* find_missing_feature(const void* chain, const VkPhysicalDeviceFeatures* core);

bool enables_dot_product(const void* chain);

}  // namespace pixmoor::backend::vulkan
