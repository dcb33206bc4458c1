#include "backends/vulkan/vulkan_memory.h"

#include <algorithm>
#include <span>
#include <vector>

#include "base/integer_math.h"

namespace pixmoor::backend::vulkan {
namespace {

constexpr std::string_view making_buffer = "create a buffer";

void require_within(VkDeviceSize bytes, VkDeviceSize limit) {
  if (bytes > limit) {
    fail<ResourceError>("cannot allocate {} MiB: the Vulkan device allows {} MiB at a time", bytes >> 20,
                        limit >> 20);
  }
}

constexpr VkMemoryPropertyFlags coherent =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr VkMemoryPropertyFlags cached =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;

// The host reads uncached memory very slowly. Mapped arrays must be coherent all the same, since the caller
// touches them without telling us.
std::vector<VkMemoryPropertyFlags> best_first(MemoryKind kind) {
  if (kind == MemoryKind::device) return {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0};
  if (kind == MemoryKind::mapped) return {cached | coherent, coherent};
  return {cached | coherent, cached, coherent};
}

VkPhysicalDeviceMemoryProperties memory_of(VkPhysicalDevice physical) {
  VkPhysicalDeviceMemoryProperties memory{};
  api().vkGetPhysicalDeviceMemoryProperties(physical, &memory);
  return memory;
}

std::uint32_t find_memory_type(VkPhysicalDevice physical, const VkMemoryRequirements& needs,
                               MemoryKind kind) {
  const VkPhysicalDeviceMemoryProperties memory = memory_of(physical);
  for (const VkMemoryPropertyFlags wanted : best_first(kind)) {
    for (std::uint32_t i = 0; i < memory.memoryTypeCount; ++i) {
      const VkMemoryType& type = memory.memoryTypes[i];
      if ((needs.memoryTypeBits >> i & 1U) == 0 || (type.propertyFlags & wanted) != wanted) continue;
      require_within(needs.size, memory.memoryHeaps[type.heapIndex].size);
      return i;
    }
  }
  fail<DeviceError>("the Vulkan device has no suitable kind of memory");
}

}  // namespace

VkDeviceMemory allocate(const Gpu& gpu, Cleanup& cleanup, const VkMemoryRequirements& requirements,
                        MemoryKind kind, const void* next) {
  const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, next,
                                        VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT, 0};
  const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, requirements.size,
                                  find_memory_type(gpu.physical, requirements, kind)};
  return gpu.create(cleanup, api().vkAllocateMemory, api().vkFreeMemory, info,
                    fmt::format("allocate {} MiB", requirements.size >> 20));
}

bool caches_only_non_coherent(VkPhysicalDevice physical) {
  const VkPhysicalDeviceMemoryProperties memory = memory_of(physical);
  const auto offers = [&](VkMemoryPropertyFlags wanted) {
    return std::ranges::any_of(
        std::span(memory.memoryTypes, memory.memoryTypeCount),
        [&](const VkMemoryType& type) { return (type.propertyFlags & wanted) == wanted; });
  };
  return offers(cached) && !offers(cached | coherent);
}

VkMemoryRequirements requirements_of(const Gpu& gpu, VkBuffer buffer) {
  VkMemoryRequirements requirements{};
  api().vkGetBufferMemoryRequirements(gpu.device, buffer, &requirements);
  return requirements;
}

VulkanMemory::VulkanMemory(std::shared_ptr<Gpu> gpu, std::size_t bytes, MemoryKind kind)
    : suits_transfer_queue(true), gpu_(std::move(gpu)) {
  VkMemoryRequirements requirements = create_buffer(bytes, 0);
  // A flush of the last bytes then stays inside the allocation.
  if (kind == MemoryKind::staging)
    requirements.size = round_up(requirements.size, gpu_->properties.limits.nonCoherentAtomSize);
  VkDeviceMemory memory = allocate(*gpu_, cleanup_, requirements, kind);
  bind(memory);
  if (kind == MemoryKind::device) return;
  void* mapped = nullptr;
  check(api().vkMapMemory(gpu_->device, memory, 0, VK_WHOLE_SIZE, 0, &mapped), making_buffer);
  host = static_cast<std::byte*>(mapped);
  const std::uint32_t type = find_memory_type(gpu_->physical, requirements, kind);
  if ((memory_of(gpu_->physical).memoryTypes[type].propertyFlags & coherent) != coherent)
    non_coherent_ = memory;
}

VulkanMemory::VulkanMemory(std::shared_ptr<Gpu> gpu, std::byte* pages, std::size_t bytes)
    : suits_transfer_queue(true), gpu_(std::move(gpu)) {
  constexpr auto type = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
  auto properties =
      structure<VkMemoryHostPointerPropertiesEXT>(VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT);
  check(gpu_->extensions.host_pointer_properties(gpu_->device, type, pages, &properties),
        "import host memory");
  VkMemoryRequirements requirements = create_buffer(bytes, type);
  if (requirements.size > bytes) fail<DeviceError>("a buffer over it would be larger than its pages");
  requirements.size = bytes;  // an import is of whole pages
  requirements.memoryTypeBits &= properties.memoryTypeBits;
  const VkImportMemoryHostPointerInfoEXT import{VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
                                                nullptr, type, pages};
  bind(allocate(*gpu_, cleanup_, requirements, MemoryKind::mapped, &import));
  host = pages;
}

VulkanMemory::VulkanMemory(std::shared_ptr<Gpu> gpu, SharedHandles& handles) : gpu_(std::move(gpu)) {
  constexpr auto type = sharing::memory_type;
  const VkMemoryRequirements requirements = create_buffer(handles.bytes, type);
  const VkMemoryDedicatedAllocateInfo dedicated{VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, nullptr,
                                                VK_NULL_HANDLE, buffer};
  const VkExportMemoryAllocateInfo exported{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, &dedicated, type};
  VkDeviceMemory memory = allocate(*gpu_, cleanup_, requirements, MemoryKind::device, &exported);
  bind(memory);
  const VkMemoryGetFdInfoKHR wanted{sharing::memory_request, nullptr, memory, type};
  sharing::Handle handle = -1;
  check(gpu_->extensions.export_memory(gpu_->device, &wanted, &handle), "export memory");
  handles.memory = static_cast<int>(handle);
  handles.bytes = requirements.size;
}

VulkanMemory::VulkanMemory(std::shared_ptr<Gpu> gpu, VkBuffer foreign)
    : buffer(foreign), gpu_(std::move(gpu)) {
  find_address();
}

void VulkanMemory::flush(std::size_t offset, std::size_t bytes) const {
  if (non_coherent_ == VK_NULL_HANDLE || bytes == 0) return;
  const VkMappedMemoryRange range = whole_atoms(offset, bytes);
  check(api().vkFlushMappedMemoryRanges(gpu_->device, 1, &range), "upload");
}

void VulkanMemory::invalidate(std::size_t offset, std::size_t bytes) const {
  if (non_coherent_ == VK_NULL_HANDLE || bytes == 0) return;
  const VkMappedMemoryRange range = whole_atoms(offset, bytes);
  check(api().vkInvalidateMappedMemoryRanges(gpu_->device, 1, &range), "download");
}

VkMappedMemoryRange VulkanMemory::whole_atoms(std::size_t offset, std::size_t bytes) const {
  const auto atom = static_cast<std::size_t>(gpu_->properties.limits.nonCoherentAtomSize);
  const std::size_t begin = round_down(offset, atom);
  return {VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, nullptr, non_coherent_, begin,
          round_up(offset + bytes, atom) - begin};
}

VkMemoryRequirements VulkanMemory::create_buffer(std::size_t bytes,
                                                 VkExternalMemoryHandleTypeFlags external) {
  require_within(bytes, gpu_->max_buffer_bytes);
  const VkExternalMemoryBufferCreateInfo handles{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                 nullptr, external};
  auto info = structure<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
  if (external != 0) info.pNext = &handles;
  info.size = bytes;
  info.usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
               VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  std::array<std::uint32_t, 2> families{};
  if (suits_transfer_queue && !gpu_->transfer_queues.empty()) {
    families = {gpu_->compute_queues[0].family, gpu_->transfer_queues[0].family};
    info.sharingMode = VK_SHARING_MODE_CONCURRENT;
    info.queueFamilyIndexCount = families.size();
    info.pQueueFamilyIndices = families.data();
  }
  buffer = gpu_->create(cleanup_, api().vkCreateBuffer, api().vkDestroyBuffer, info, making_buffer);
  return requirements_of(*gpu_, buffer);
}

void VulkanMemory::bind(VkDeviceMemory memory) {
  check(api().vkBindBufferMemory(gpu_->device, buffer, memory, 0), making_buffer);
  find_address();
}

void VulkanMemory::find_address() {
  const VkBufferDeviceAddressInfo query{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer};
  address = gpu_->promoted.buffer_address(gpu_->device, &query);
}

}  // namespace pixmoor::backend::vulkan
