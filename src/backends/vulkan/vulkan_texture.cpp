#include "backends/vulkan/vulkan_texture.h"

#include <algorithm>

#include "backends/vulkan/vulkan_memory.h"
#include "backends/vulkan/vulkan_pipelines.h"
#include "runtime/shape.h"

namespace pixmoor::backend::vulkan {
namespace {

constexpr std::string_view making_texture = "create a sampled image";

VkFormat format_of(const TextureShape& shape) {
  return shape.slice.channels == 1
             ? by_element_type(shape, VK_FORMAT_R8_UNORM, VK_FORMAT_R16_UNORM, VK_FORMAT_R32_SFLOAT)
             : by_element_type(shape, VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R16G16B16A16_UNORM,
                               VK_FORMAT_R32G32B32A32_SFLOAT);
}

// Only for Vulkan 1.3.
VkFormatFeatureFlags2 extended_features_of(const Gpu& gpu, VkFormat format) {
  auto features = structure<VkFormatProperties3>(VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3);
  VkFormatProperties2 chain{VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_2, &features, {}};
  api().vkGetPhysicalDeviceFormatProperties2(gpu.physical, format, &chain);
  return features.optimalTilingFeatures;
}

VkFormat filterable_format(const Gpu& gpu, const TextureShape& shape) {
  VkFormatProperties features{};
  api().vkGetPhysicalDeviceFormatProperties(gpu.physical, format_of(shape), &features);
  if ((features.optimalTilingFeatures & VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT) == 0) {
    fail<DeviceError>("the Vulkan device cannot filter an image of {}", pixmoor::describe(shape.slice));
  }
  return format_of(shape);
}

}  // namespace

VulkanTexture::VulkanTexture(std::shared_ptr<Gpu> gpu, const TextureShape& shape, const HostRows* texels)
    : extent{static_cast<std::uint32_t>(shape.slice.width), static_cast<std::uint32_t>(shape.slice.height),
             static_cast<std::uint32_t>(std::max(1, shape.depth))},
      texel_bytes(shape.slice.pixel_bytes()),
      gpu_(std::move(gpu)) {
  const bool is_3d = shape.depth > 0;
  const std::uint32_t limit =
      is_3d ? gpu_->properties.limits.maxImageDimension3D : gpu_->properties.limits.maxImageDimension2D;
  if (std::max({extent.width, extent.height, extent.depth}) > limit) {
    fail<ResourceError>("the Vulkan device samples images of at most {} texels a side", limit);
  }
  auto info = structure<VkImageCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO);
  info.imageType = is_3d ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D;
  info.format = filterable_format(*gpu_, shape);
  info.extent = extent;
  info.mipLevels = info.arrayLayers = 1;
  info.samples = VK_SAMPLE_COUNT_1_BIT;
  info.usage =
      VK_IMAGE_USAGE_SAMPLED_BIT |
      (texels != nullptr ? host_image_copy::image_usage : VkImageUsageFlags{VK_IMAGE_USAGE_TRANSFER_DST_BIT});
  image = gpu_->create(cleanup_, api().vkCreateImage, api().vkDestroyImage, info, making_texture);
  VkMemoryRequirements requirements{};
  api().vkGetImageMemoryRequirements(gpu_->device, image, &requirements);
  check(api().vkBindImageMemory(gpu_->device, image,
                                allocate(*gpu_, cleanup_, requirements, MemoryKind::device), 0),
        making_texture);

  auto view = structure<VkImageViewCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO);
  view.image = image;
  view.viewType = is_3d ? VK_IMAGE_VIEW_TYPE_3D : VK_IMAGE_VIEW_TYPE_2D;
  view.format = info.format;
  view.subresourceRange = whole;
  create_descriptor(
      gpu_->create(cleanup_, api().vkCreateImageView, api().vkDestroyImageView, view, making_texture),
      texels != nullptr ? VK_IMAGE_LAYOUT_GENERAL : VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
  if (texels != nullptr) fill_from_host(*texels);
}

bool VulkanTexture::host_can_fill(const Gpu& gpu, const TextureShape& shape) {
  return gpu.extensions.copy_to_image != nullptr &&
         (extended_features_of(gpu, format_of(shape)) & host_image_copy::format_feature) != 0;
}

void VulkanTexture::fill_from_host(const HostRows& texels) {
  const host_image_copy::Transition transition{.image = image, .range = whole};
  check(gpu_->extensions.transition_image(gpu_->device, 1, &transition), making_texture);
  const host_image_copy::Region region{.texels = texels.data,
                                       .row_length = static_cast<std::uint32_t>(texels.pitch / texel_bytes),
                                       .extent = extent};
  const host_image_copy::Copy copy{.image = image, .regions = &region};
  check(gpu_->extensions.copy_to_image(gpu_->device, &copy), making_texture);
}

void VulkanTexture::create_descriptor(VkImageView view, VkImageLayout layout) {
  const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1};
  auto pool = structure<VkDescriptorPoolCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO);
  pool.maxSets = pool.poolSizeCount = 1;
  pool.pPoolSizes = &size;
  auto allocation = structure<VkDescriptorSetAllocateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO);
  allocation.descriptorPool = gpu_->create(cleanup_, api().vkCreateDescriptorPool,
                                           api().vkDestroyDescriptorPool, pool, making_texture);
  allocation.descriptorSetCount = 1;
  allocation.pSetLayouts = &gpu_->pipelines->texture_layout;
  check(api().vkAllocateDescriptorSets(gpu_->device, &allocation, &set), making_texture);

  const VkDescriptorImageInfo sampled{VK_NULL_HANDLE, view, layout};
  auto write = structure<VkWriteDescriptorSet>(VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET);
  write.dstSet = set;
  write.descriptorCount = 1;
  write.descriptorType = size.type;
  write.pImageInfo = &sampled;
  api().vkUpdateDescriptorSets(gpu_->device, 1, &write, 0, nullptr);
}

}  // namespace pixmoor::backend::vulkan
