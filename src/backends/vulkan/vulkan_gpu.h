#pragma once

#include <mutex>
#include <unordered_map>

#include "backends/vulkan/vulkan_api.h"

namespace pixmoor::backend::vulkan {

/// A logical device with one compute queue, and the pipelines built for it.
class Gpu {
 public:
  explicit Gpu(VkPhysicalDevice physical_device);

  /// Calls a vkCreate function, checks it, and arranges for `destroy`.
  template <class Info, class Handle>
  Handle create(Cleanup& cleanup,
                VkResult (*function)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const Info& info,
                std::string_view action) const {
    Handle handle = VK_NULL_HANDLE;
    check(function(device, &info, nullptr, &handle), action);
    cleanup.add([owner = device, destroy, handle] { destroy(owner, handle, nullptr); });
    return handle;
  }

  VkDeviceMemory allocate(Cleanup& cleanup, const VkMemoryRequirements& requirements, bool pinned) const;
  VkPipeline pipeline(const KernelCode& code);
  void submit(const VkSubmitInfo& submission);

  VkPhysicalDevice physical;
  VkPhysicalDeviceLimits limits{};
  VkDeviceSize max_allocation_bytes = 0;
  std::uint32_t queue_family;
  VkDevice device = VK_NULL_HANDLE;
  VkDescriptorSetLayout texture_layout = VK_NULL_HANDLE;
  /// Shared by all kernels: the push constants, and one set for each sampled image.
  VkPipelineLayout pipeline_layout = VK_NULL_HANDLE;

 private:
  void create_device();
  void create_layouts();

  VkQueue queue_ = VK_NULL_HANDLE;
  std::mutex queue_mutex_;
  std::mutex pipeline_mutex_;
  std::unordered_map<const KernelCode*, VkPipeline> pipelines_;
  Cleanup cleanup_;
};

}  // namespace pixmoor::backend::vulkan
