// Offers the memory of a Mali GPU: what is coherent is not cached, and what is cached is not coherent. The
// host maps a copy of cached memory, which meets the real bytes only in a flush or an invalidation.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "layer.h"

namespace pixmoor::phone {
namespace {

constexpr VkMemoryPropertyFlags cached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
constexpr VkMemoryPropertyFlags coherent = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

/// The layer adds one memory type, which the driver's first cached and coherent one backs.
struct Types {
  std::uint32_t added;
  std::uint32_t backing;
};

Types types_of(const VkPhysicalDeviceMemoryProperties& real) {
  for (std::uint32_t i = 0; i < real.memoryTypeCount; ++i) {
    if ((real.memoryTypes[i].propertyFlags & (cached | coherent)) == (cached | coherent))
      return {real.memoryTypeCount, i};
  }
  refuse("a driver without cached and coherent memory");
}

Types types_of(VkDevice device) {
  VkPhysicalDevice physical = next_of(device).physical;
  VkPhysicalDeviceMemoryProperties real{};
  next_of(physical).vkGetPhysicalDeviceMemoryProperties(physical, &real);
  return types_of(real);
}

void split_types(VkPhysicalDeviceMemoryProperties& memory) {
  const auto [added, backing] = types_of(memory);
  memory.memoryTypes[added] = memory.memoryTypes[backing];
  memory.memoryTypes[added].propertyFlags &= ~coherent;
  for (VkMemoryType& type : std::span(memory.memoryTypes, added)) type.propertyFlags &= ~cached;
  ++memory.memoryTypeCount;
}

struct Cache {
  std::vector<std::byte> copy;
  std::byte* real = nullptr;
};

struct Caches {
  std::mutex mutex;
  std::map<VkDeviceMemory, Cache> of_memory;
};

// It is never destroyed, since a program may free memory at exit.
Caches& caches() {
  static auto* const all = new Caches;
  return *all;
}

Cache* find_cache(VkDeviceMemory memory) {
  const std::scoped_lock lock(caches().mutex);
  const auto found = caches().of_memory.find(memory);
  return found != caches().of_memory.end() ? &found->second : nullptr;
}

void VKAPI_CALL get_memory(VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties* memory) {
  next_of(device).vkGetPhysicalDeviceMemoryProperties(device, memory);
  split_types(*memory);
}

void VKAPI_CALL get_memory2(VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties2* memory) {
  next_of(device).vkGetPhysicalDeviceMemoryProperties2(device, memory);
  split_types(memory->memoryProperties);
}

void VKAPI_CALL get_requirements(VkDevice device, VkBuffer buffer, VkMemoryRequirements* needs) {
  next_of(device).vkGetBufferMemoryRequirements(device, buffer, needs);
  const auto [added, backing] = types_of(device);
  needs->memoryTypeBits |= (needs->memoryTypeBits >> backing & 1U) << added;
}

VkResult VKAPI_CALL allocate(VkDevice device, const VkMemoryAllocateInfo* info,
                             const VkAllocationCallbacks* allocator, VkDeviceMemory* made) {
  const auto [added, backing] = types_of(device);
  VkMemoryAllocateInfo real = *info;
  if (info->memoryTypeIndex == added) real.memoryTypeIndex = backing;
  const VkResult result = next_of(device).vkAllocateMemory(device, &real, allocator, made);
  if (result == VK_SUCCESS && info->memoryTypeIndex == added) {
    const std::scoped_lock lock(caches().mutex);
    caches().of_memory[*made].copy.assign(info->allocationSize, std::byte{0xCD});
  }
  return result;
}

void VKAPI_CALL free_memory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks* allocator) {
  const std::scoped_lock lock(caches().mutex);
  caches().of_memory.erase(memory);
  next_of(device).vkFreeMemory(device, memory, allocator);
}

VkResult VKAPI_CALL map_memory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
                               VkMemoryMapFlags flags, void** mapped) {
  const VkResult result = next_of(device).vkMapMemory(device, memory, offset, size, flags, mapped);
  Cache* cache = find_cache(memory);
  if (result == VK_SUCCESS && cache != nullptr) {
    cache->real = static_cast<std::byte*>(*mapped) - offset;
    *mapped = cache->copy.data() + offset;
  }
  return result;
}

template <bool Flushes>
VkResult VKAPI_CALL move_ranges(VkDevice /*device*/, std::uint32_t count, const VkMappedMemoryRange* ranges) {
  for (const VkMappedMemoryRange& range : std::span(ranges, count)) {
    Cache* cache = find_cache(range.memory);
    if (cache == nullptr) continue;
    const VkDeviceSize size = cache->copy.size();
    const VkDeviceSize end = range.size == VK_WHOLE_SIZE ? size : range.offset + range.size;
    if (range.offset % atom_bytes != 0 || end > size || (end % atom_bytes != 0 && end != size))
      refuse("a range that is not whole atoms of its memory");
    std::byte* copy = cache->copy.data() + range.offset;
    std::byte* real = cache->real + range.offset;
    std::copy_n(Flushes ? copy : real, end - range.offset, Flushes ? real : copy);
  }
  return VK_SUCCESS;
}

}  // namespace

Hooks memory_hooks() {
  return {PHONE_HOOK(vkGetPhysicalDeviceMemoryProperties, get_memory),
          PHONE_HOOK(vkGetPhysicalDeviceMemoryProperties2, get_memory2),
          PHONE_HOOK(vkGetBufferMemoryRequirements, get_requirements),
          PHONE_HOOK(vkAllocateMemory, allocate),
          PHONE_HOOK(vkFreeMemory, free_memory),
          PHONE_HOOK(vkMapMemory, map_memory),
          PHONE_HOOK(vkFlushMappedMemoryRanges, move_ranges<true>),
          PHONE_HOOK(vkInvalidateMappedMemoryRanges, move_ranges<false>)};
}

}  // namespace pixmoor::phone
