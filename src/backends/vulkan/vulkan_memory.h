#pragma once

#include "backends/vulkan/vulkan_gpu.h"

namespace pixmoor::backend::vulkan {

class VulkanMemory final : public Memory {
 public:
  VulkanMemory(std::shared_ptr<Gpu> gpu, std::size_t bytes, bool pinned);

  VkBuffer buffer = VK_NULL_HANDLE;

 private:
  std::shared_ptr<Gpu> gpu_;
  Cleanup cleanup_;
};

/// An image with a descriptor set of its own, written once, so that a launch only binds it.
class VulkanTexture final : public Texture {
 public:
  static constexpr VkImageSubresourceRange whole{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

  VulkanTexture(std::shared_ptr<Gpu> gpu, const TextureShape& shape);

  VkExtent3D extent;
  std::size_t texel_bytes;
  VkImage image = VK_NULL_HANDLE;
  VkDescriptorSet set = VK_NULL_HANDLE;

 private:
  void create_descriptor(VkImageView view);

  std::shared_ptr<Gpu> gpu_;
  Cleanup cleanup_;
};

}  // namespace pixmoor::backend::vulkan
