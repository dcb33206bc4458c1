#pragma once

#include <mutex>
#include <unordered_map>

#include "backends/kernel_cache.h"
#include "backends/vulkan/vulkan_api.h"

namespace pixmoor::backend::vulkan {

/// A logical device with one compute queue, and the pipelines built for it.
class Gpu : public Resource {
 public:
  explicit Gpu(VkPhysicalDevice physical_device);
  ~Gpu() override;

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

  /// A timeline semaphore, at any value. Workaround "Mesa's late semaphore use": its submit thread touches a
  /// semaphore after the value is visible, so they are reused, and destroyed only with the device.
  VkSemaphore take_semaphore();
  void return_semaphore(VkSemaphore semaphore) noexcept;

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

  KernelCache cache_;
  VkQueue queue_ = VK_NULL_HANDLE;
  std::mutex queue_mutex_;
  std::mutex objects_mutex_;  // guards the members below
  std::vector<VkSemaphore> spare_semaphores_;
  std::unordered_map<const KernelCode*, VkPipeline> pipelines_;
  Cleanup cleanup_;
};

}  // namespace pixmoor::backend::vulkan
