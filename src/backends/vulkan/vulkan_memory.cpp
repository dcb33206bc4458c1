#include "backends/vulkan/vulkan_memory.h"

#include <algorithm>

#include "runtime/shape.h"

namespace pixmoor::backend::vulkan {
namespace {

constexpr std::string_view making_texture = "create a sampled image";

VkFormat filterable_format(const Gpu& gpu, const TextureShape& shape) {
  const VkFormat format =
      shape.slice.channels == 1
          ? by_element_type(shape, VK_FORMAT_R8_UNORM, VK_FORMAT_R16_UNORM, VK_FORMAT_R32_SFLOAT)
          : by_element_type(shape, VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R16G16B16A16_UNORM,
                            VK_FORMAT_R32G32B32A32_SFLOAT);
  VkFormatProperties properties{};
  api().vkGetPhysicalDeviceFormatProperties(gpu.physical, format, &properties);
  if ((properties.optimalTilingFeatures & VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT) == 0) {
    fail<DeviceError>("the Vulkan device cannot filter an image of {}", describe(shape.slice));
  }
  return format;
}

}  // namespace

VulkanMemory::VulkanMemory(std::shared_ptr<Gpu> gpu, std::size_t bytes, bool pinned) : gpu_(std::move(gpu)) {
  if (bytes > gpu_->max_allocation_bytes) {
    fail<ResourceError>("cannot allocate {} MiB: the Vulkan device allows {} MiB at a time", bytes >> 20,
                        gpu_->max_allocation_bytes >> 20);
  }
  constexpr std::string_view action = "create a buffer";
  auto info = structure<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
  info.size = bytes;
  info.usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
               VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  buffer = gpu_->create(cleanup_, api().vkCreateBuffer, api().vkDestroyBuffer, info, action);
  VkMemoryRequirements requirements{};
  api().vkGetBufferMemoryRequirements(gpu_->device, buffer, &requirements);
  VkDeviceMemory memory = gpu_->allocate(cleanup_, requirements, pinned);
  check(api().vkBindBufferMemory(gpu_->device, buffer, memory, 0), action);

  auto query = structure<VkBufferDeviceAddressInfo>(VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO);
  query.buffer = buffer;
  address = api().vkGetBufferDeviceAddress(gpu_->device, &query);
  if (pinned) {
    void* mapped = nullptr;
    check(api().vkMapMemory(gpu_->device, memory, 0, VK_WHOLE_SIZE, 0, &mapped), action);
    host = static_cast<std::byte*>(mapped);
  }
}

VulkanTexture::VulkanTexture(std::shared_ptr<Gpu> gpu, const TextureShape& shape)
    : extent{static_cast<std::uint32_t>(shape.slice.width), static_cast<std::uint32_t>(shape.slice.height),
             static_cast<std::uint32_t>(std::max(1, shape.depth))},
      texel_bytes(shape.slice.pixel_bytes()),
      gpu_(std::move(gpu)) {
  const bool is_3d = shape.depth > 0;
  const std::uint32_t limit = is_3d ? gpu_->limits.maxImageDimension3D : gpu_->limits.maxImageDimension2D;
  if (std::max({extent.width, extent.height, extent.depth}) > limit) {
    fail<DeviceError>("the Vulkan device samples images of at most {} texels a side", limit);
  }
  auto info = structure<VkImageCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO);
  info.imageType = is_3d ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D;
  info.format = filterable_format(*gpu_, shape);
  info.extent = extent;
  info.mipLevels = info.arrayLayers = 1;
  info.samples = VK_SAMPLE_COUNT_1_BIT;
  info.usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
  image = gpu_->create(cleanup_, api().vkCreateImage, api().vkDestroyImage, info, making_texture);
  VkMemoryRequirements requirements{};
  api().vkGetImageMemoryRequirements(gpu_->device, image, &requirements);
  check(api().vkBindImageMemory(gpu_->device, image, gpu_->allocate(cleanup_, requirements, false), 0),
        making_texture);

  auto view = structure<VkImageViewCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO);
  view.image = image;
  view.viewType = is_3d ? VK_IMAGE_VIEW_TYPE_3D : VK_IMAGE_VIEW_TYPE_2D;
  view.format = info.format;
  view.subresourceRange = whole;
  create_descriptor(
      gpu_->create(cleanup_, api().vkCreateImageView, api().vkDestroyImageView, view, making_texture));
}

void VulkanTexture::create_descriptor(VkImageView view) {
  const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1};
  auto pool = structure<VkDescriptorPoolCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO);
  pool.maxSets = pool.poolSizeCount = 1;
  pool.pPoolSizes = &size;
  auto allocation = structure<VkDescriptorSetAllocateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO);
  allocation.descriptorPool = gpu_->create(cleanup_, api().vkCreateDescriptorPool,
                                           api().vkDestroyDescriptorPool, pool, making_texture);
  allocation.descriptorSetCount = 1;
  allocation.pSetLayouts = &gpu_->texture_layout;
  check(api().vkAllocateDescriptorSets(gpu_->device, &allocation, &set), making_texture);

  const VkDescriptorImageInfo sampled{VK_NULL_HANDLE, view, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
  auto write = structure<VkWriteDescriptorSet>(VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET);
  write.dstSet = set;
  write.descriptorCount = 1;
  write.descriptorType = size.type;
  write.pImageInfo = &sampled;
  api().vkUpdateDescriptorSets(gpu_->device, 1, &write, 0, nullptr);
}

}  // namespace pixmoor::backend::vulkan
