#pragma once

#include "backends/vulkan/vulkan_gpu.h"
#include "runtime/memory/host_cache.h"

namespace pixmoor::backend::vulkan {

/// Allocates memory that `cleanup` frees. `next` is appended to the pNext chain of the allocation's info.
VkDeviceMemory allocate(const Gpu& gpu, Cleanup& cleanup, const VkMemoryRequirements& requirements,
                        MemoryKind kind, const void* next = nullptr);

/// True if the host caches some of the device's memory, but none that is coherent.
bool caches_only_non_coherent(VkPhysicalDevice physical);

class VulkanMemory final : public CachedMemory {
 public:
  VulkanMemory(std::shared_ptr<Gpu> gpu, std::size_t bytes, MemoryKind kind);
  /// Imports host memory whose address and size are aligned as the device needs.
  VulkanMemory(std::shared_ptr<Gpu> gpu, std::byte* pages, std::size_t bytes);
  /// Allocates memory that CUDA can import, and exports it.
  VulkanMemory(std::shared_ptr<Gpu> gpu, SharedHandles& handles);
  VulkanMemory(std::shared_ptr<Gpu> gpu, VkBuffer foreign);

  /// Makes the host's writes visible to later submissions. Like invalidate, it does nothing to coherent
  /// memory.
  void flush(std::size_t offset, std::size_t bytes) const;
  void invalidate(std::size_t offset, std::size_t bytes) const override;

  VkBuffer buffer = VK_NULL_HANDLE;
  bool suits_transfer_queue = false;

 private:
  VkMemoryRequirements create_buffer(std::size_t bytes, VkExternalMemoryHandleTypeFlags external);
  void bind(VkDeviceMemory memory);
  void find_address();
  VkMappedMemoryRange whole_atoms(std::size_t offset, std::size_t bytes) const;

  std::shared_ptr<Gpu> gpu_;
  Cleanup cleanup_;
  VkDeviceMemory non_coherent_ = VK_NULL_HANDLE;  // null for coherent memory
};

inline const VulkanMemory& vulkan_memory(const Memory* memory) {
  return *static_cast<const VulkanMemory*>(memory);
}

VkMemoryRequirements requirements_of(const Gpu& gpu, VkBuffer buffer);

}  // namespace pixmoor::backend::vulkan
