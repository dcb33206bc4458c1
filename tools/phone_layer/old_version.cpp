// Hides what is newer than Vulkan 1.1, but for the few extensions that pixmoor requires.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "backends/vulkan/vulkan_enumerate.h"
#include "layer.h"

namespace pixmoor::phone {
namespace {

constexpr auto kept_extensions = std::to_array<std::string_view>(
    {VK_KHR_8BIT_STORAGE_EXTENSION_NAME, VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME,
     VK_KHR_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME, VK_KHR_TIMELINE_SEMAPHORE_EXTENSION_NAME,
     VK_KHR_SWAPCHAIN_EXTENSION_NAME});

// The device commands of Vulkan 1.2 and 1.3, each between spaces.
constexpr std::string_view newer_commands =
    " vkCmdDrawIndirectCount vkCmdDrawIndexedIndirectCount vkCreateRenderPass2 vkCmdBeginRenderPass2"
    " vkCmdNextSubpass2 vkCmdEndRenderPass2 vkResetQueryPool vkGetSemaphoreCounterValue vkWaitSemaphores"
    " vkSignalSemaphore vkGetBufferDeviceAddress vkGetBufferOpaqueCaptureAddress"
    " vkGetDeviceMemoryOpaqueCaptureAddress vkCreatePrivateDataSlot vkDestroyPrivateDataSlot"
    " vkSetPrivateData vkGetPrivateData vkCmdSetEvent2 vkCmdResetEvent2 vkCmdWaitEvents2"
    " vkCmdPipelineBarrier2 vkCmdWriteTimestamp2 vkQueueSubmit2 vkCmdCopyBuffer2 vkCmdCopyImage2"
    " vkCmdCopyBufferToImage2 vkCmdCopyImageToBuffer2 vkCmdBlitImage2 vkCmdResolveImage2"
    " vkCmdBeginRendering vkCmdEndRendering vkCmdSetCullMode vkCmdSetFrontFace vkCmdSetPrimitiveTopology"
    " vkCmdSetViewportWithCount vkCmdSetScissorWithCount vkCmdBindVertexBuffers2 vkCmdSetDepthTestEnable"
    " vkCmdSetDepthWriteEnable vkCmdSetDepthCompareOp vkCmdSetDepthBoundsTestEnable"
    " vkCmdSetStencilTestEnable vkCmdSetStencilOp vkCmdSetRasterizerDiscardEnable vkCmdSetDepthBiasEnable"
    " vkCmdSetPrimitiveRestartEnable vkGetDeviceBufferMemoryRequirements"
    " vkGetDeviceImageMemoryRequirements vkGetDeviceImageSparseMemoryRequirements ";

constexpr std::array newer_structures{
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,  // which came with 1.2
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_FEATURES,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SCALAR_BLOCK_LAYOUT_FEATURES,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SYNCHRONIZATION_2_FEATURES,
    VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3};

bool is_kept(std::string_view extension) { return std::ranges::count(kept_extensions, extension) > 0; }

void require_old_structures(const void* chain) {
  for (const auto* link = static_cast<const VkBaseInStructure*>(chain); link != nullptr; link = link->pNext) {
    if (std::ranges::count(newer_structures, link->sType) > 0)
      refuse(std::string("the structure of type ").append(std::to_string(link->sType)));
  }
}

// The limits are the least that Vulkan guarantees, but for the workgroups that pixmoor requires.
void lower(VkPhysicalDeviceProperties& properties) {
  properties.apiVersion = VK_API_VERSION_1_1;
  VkPhysicalDeviceLimits& limits = properties.limits;
  limits.nonCoherentAtomSize = atom_bytes;
  limits.maxPushConstantsSize = 128;
  limits.maxBoundDescriptorSets = 4;
  limits.maxComputeSharedMemorySize = 16384;
  limits.maxComputeWorkGroupInvocations = limits.maxComputeWorkGroupSize[0] =
      limits.maxComputeWorkGroupSize[1] = 256;
}

void VKAPI_CALL get_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
  next_of(device).vkGetPhysicalDeviceProperties(device, properties);
  lower(*properties);
}

void VKAPI_CALL get_properties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2* properties) {
  require_old_structures(properties);
  next_of(device).vkGetPhysicalDeviceProperties2(device, properties);
  lower(properties->properties);
}

void VKAPI_CALL get_features2(VkPhysicalDevice device, VkPhysicalDeviceFeatures2* features) {
  require_old_structures(features);
  next_of(device).vkGetPhysicalDeviceFeatures2(device, features);
}

void VKAPI_CALL get_format2(VkPhysicalDevice device, VkFormat format, VkFormatProperties2* properties) {
  require_old_structures(properties);
  next_of(device).vkGetPhysicalDeviceFormatProperties2(device, format, properties);
}

VkResult VKAPI_CALL list_extensions(VkPhysicalDevice device, const char* layer, std::uint32_t* count,
                                    VkExtensionProperties* listed) {
  auto all = backend::vulkan::enumerate<VkExtensionProperties>(
      next_of(device).vkEnumerateDeviceExtensionProperties, device, layer);
  std::erase_if(all, [](const VkExtensionProperties& one) { return !is_kept(one.extensionName); });
  if (listed == nullptr || *count > all.size()) *count = static_cast<std::uint32_t>(all.size());
  if (listed != nullptr) std::copy_n(all.begin(), *count, listed);
  return *count < all.size() ? VK_INCOMPLETE : VK_SUCCESS;
}

VkResult VKAPI_CALL create_shader(VkDevice device, const VkShaderModuleCreateInfo* info,
                                  const VkAllocationCallbacks* allocator, VkShaderModule* made) {
  const std::span words(info->pCode, info->codeSize / sizeof(std::uint32_t));
  if (words[1] > 0x00010300) refuse("SPIR-V newer than 1.3");
  // After the header come the OpCapability instructions. Those of dot products are 6016 to 6019.
  constexpr std::uint32_t op_capability = 2U << 16 | 17;
  for (std::size_t at = 5; words[at] == op_capability; at += 2) {
    if (words[at + 1] >= 6016 && words[at + 1] <= 6019) refuse("integer dot products");
  }
  return next_of(device).vkCreateShaderModule(device, info, allocator, made);
}

}  // namespace

Hooks version_hooks() {
  return {PHONE_HOOK(vkGetPhysicalDeviceProperties, get_properties),
          PHONE_HOOK(vkGetPhysicalDeviceProperties2, get_properties2),
          PHONE_HOOK(vkGetPhysicalDeviceFeatures2, get_features2),
          PHONE_HOOK(vkGetPhysicalDeviceFormatProperties2, get_format2),
          PHONE_HOOK(vkEnumerateDeviceExtensionProperties, list_extensions),
          PHONE_HOOK(vkCreateShaderModule, create_shader)};
}

bool is_newer_command(std::string_view name) {
  return newer_commands.find(std::string(" ").append(name).append(" ")) != std::string_view::npos;
}

void require_old(const VkDeviceCreateInfo& info) {
  require_old_structures(info.pNext);
  for (const char* name : std::span(info.ppEnabledExtensionNames, info.enabledExtensionCount)) {
    if (!is_kept(name)) refuse(name);
  }
}

}  // namespace pixmoor::phone
