// The parts of VK_EXT_host_image_copy that are used, since Debian 12's headers are older than it.
#pragma once

#include <vulkan/vulkan_core.h>

namespace pixmoor::backend::vulkan::host_image_copy {

inline constexpr const char* extension = "VK_EXT_host_image_copy";
inline constexpr VkImageUsageFlags image_usage = 0x00400000;
inline constexpr VkFormatFeatureFlags2 format_feature = 0x400000000000;

struct Features {
  std::uint32_t type = 1000270000;
  void* next = nullptr;
  VkBool32 enabled = VK_FALSE;
};

struct Region {
  std::uint32_t type = 1000270002;
  const void* next = nullptr;
  const void* texels = nullptr;
  std::uint32_t row_length = 0;
  std::uint32_t image_height = 0;
  VkImageSubresourceLayers layers{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
  VkOffset3D offset{};
  VkExtent3D extent{};
};

struct Copy {
  std::uint32_t type = 1000270005;
  const void* next = nullptr;
  VkFlags flags = 0;
  VkImage image = VK_NULL_HANDLE;
  VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;
  std::uint32_t region_count = 1;
  const Region* regions = nullptr;
};

struct Transition {
  std::uint32_t type = 1000270006;
  const void* next = nullptr;
  VkImage image = VK_NULL_HANDLE;
  VkImageLayout from = VK_IMAGE_LAYOUT_UNDEFINED;
  VkImageLayout to = VK_IMAGE_LAYOUT_GENERAL;
  VkImageSubresourceRange range{};
};

using CopyFunction = VkResult (*)(VkDevice, const Copy*);
using TransitionFunction = VkResult (*)(VkDevice, std::uint32_t, const Transition*);

}  // namespace pixmoor::backend::vulkan::host_image_copy
