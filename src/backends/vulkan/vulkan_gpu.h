#pragma once

#include <mutex>

#include "backends/vulkan/host_image_copy.h"
#include "backends/vulkan/vulkan_api.h"
#include "backends/vulkan/vulkan_sharing.h"
#include "backends/vulkan/vulkan_submit.h"

namespace pixmoor::backend::vulkan {

class Pipelines;

struct HardwareQueue {
  VkQueue handle = VK_NULL_HANDLE;
  std::uint32_t family = 0;
  /// The pipeline stages of the commands that this queue runs.
  VkPipelineStageFlags stages = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
};

/// The functions that Vulkan 1.2 took over from the required extensions. None is null.
struct PromotedFunctions {
  PFN_vkGetBufferDeviceAddress buffer_address = nullptr;
  PFN_vkGetSemaphoreCounterValue semaphore_value = nullptr;
  PFN_vkWaitSemaphores wait_semaphores = nullptr;
  PFN_vkSignalSemaphore signal_semaphore = nullptr;
};

/// The functions of optional extensions, null where the device lacks one.
struct Extensions {
  PFN_vkCmdBeginDebugUtilsLabelEXT begin_label = nullptr;
  PFN_vkCmdEndDebugUtilsLabelEXT end_label = nullptr;
  PFN_vkGetMemoryHostPointerPropertiesEXT host_pointer_properties = nullptr;
  sharing::ExportMemory export_memory = nullptr;
  sharing::ExportSemaphore export_semaphore = nullptr;
  host_image_copy::CopyFunction copy_to_image = nullptr;
  host_image_copy::TransitionFunction transition_image = nullptr;
};

/// A logical device with its queues.
class Gpu : public Resource {
 public:
  explicit Gpu(VkPhysicalDevice physical_device);
  explicit Gpu(const VulkanDevice& adopted);
  ~Gpu() override;

  /// Calls a vkCreate function, checks its result, and has `cleanup` call `destroy` on the new handle.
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

  /// Streams take the compute queues in turn.
  HardwareQueue next_compute_queue();
  void submit(VkQueue queue, VkCommandBuffer commands, std::span<const SemaphorePoint> waits,
              std::span<const SemaphorePoint> signals);
  VulkanDevice native() const;

  /// Creates a timeline semaphore. `next` is appended to the pNext chain of its create info.
  VkSemaphore create_timeline(Cleanup& cleanup, const void* next) const;
  /// Returns a recycled timeline semaphore, which may have any value. Workaround "Mesa's late semaphore use":
  /// Mesa's submit thread touches a semaphore after its value is visible, so semaphores are reused, and
  /// destroyed only with the device.
  VkSemaphore take_semaphore();
  void return_semaphore(VkSemaphore semaphore) noexcept;

  VkPhysicalDevice physical;
  VkPhysicalDeviceProperties properties = properties_of(physical);
  VkPhysicalDeviceIDProperties identity =
      properties_of<VkPhysicalDeviceIDProperties>(physical, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES);
  std::uint32_t subgroup_size = properties_of<VkPhysicalDeviceSubgroupProperties>(
                                    physical, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES)
                                    .subgroupSize;
  VkDeviceSize max_buffer_bytes = find_max_buffer_bytes();
  std::vector<VkQueueFamilyProperties> families =
      enumerate<VkQueueFamilyProperties>(api().vkGetPhysicalDeviceQueueFamilyProperties, physical);
  VkDevice device = VK_NULL_HANDLE;
  std::vector<HardwareQueue> compute_queues;  ///< All of one family.
  /// Empty unless the card has copy engines of its own. The first is for uploads, and the last for downloads.
  std::vector<HardwareQueue> transfer_queues;
  PromotedFunctions promoted;
  Extensions extensions;
  bool has_dot_product = false;
  bool has_byte_matrices = false;  ///< See cooperative_matrices.h.
  std::unique_ptr<Pipelines> pipelines;

 private:
  VkDeviceSize find_max_buffer_bytes() const;
  void create_device();
  void load_promoted_functions();
  void load_extensions(std::span<const char* const> enabled);

  VkInstance instance_;
  bool is_adopted_ = false;
  std::mutex own_queue_mutex_;
  std::mutex* queue_mutex_ = &own_queue_mutex_;
  std::atomic<std::size_t> streams_ = 0;
  std::mutex semaphores_mutex_;  // guards the members below
  std::vector<VkSemaphore> spare_semaphores_;
  Cleanup cleanup_;
};

}  // namespace pixmoor::backend::vulkan
