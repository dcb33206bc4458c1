#include "backends/vulkan/vulkan_features.h"

#include <cstddef>

#include "backends/vulkan/vulkan_enumerate.h"

namespace pixmoor::backend::vulkan {
namespace {

// Where a feature's flag lies: in which structure of a pNext chain, and at what offset.
struct Place {
  VkStructureType structure;
  std::size_t offset;
};

/// A feature can be enabled in the structure for its Vulkan version, or in a structure of its own.
struct Feature {
  const char* name;
  std::uint32_t core_since;
  const char* extension;
  Place in_version;
  Place alone;
};

// clang-format off
#define PIXMOOR_PLACE(type, tag, member) \
  Place{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##tag##_FEATURES, offsetof(VkPhysicalDevice##type##Features, member)}
#define PIXMOOR_FEATURE(minor, member, type, tag) \
  Feature{#member, VK_API_VERSION_1_##minor, VK_KHR_##tag##_EXTENSION_NAME, \
          PIXMOOR_PLACE(Vulkan1##minor, VULKAN_1_##minor, member), PIXMOOR_PLACE(type, tag, member)}
// clang-format on

constexpr Place int16{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                      offsetof(VkPhysicalDeviceFeatures2, features.shaderInt16)};

constexpr std::array required{
    PIXMOOR_FEATURE(1, storageBuffer16BitAccess, 16BitStorage, 16BIT_STORAGE),
    PIXMOOR_FEATURE(2, storageBuffer8BitAccess, 8BitStorage, 8BIT_STORAGE),
    PIXMOOR_FEATURE(2, shaderInt8, ShaderFloat16Int8, SHADER_FLOAT16_INT8),
    PIXMOOR_FEATURE(2, bufferDeviceAddress, BufferDeviceAddress, BUFFER_DEVICE_ADDRESS),
    PIXMOOR_FEATURE(2, timelineSemaphore, TimelineSemaphore, TIMELINE_SEMAPHORE),
};

constexpr Feature dot_product =
    PIXMOOR_FEATURE(3, shaderIntegerDotProduct, ShaderIntegerDotProduct, SHADER_INTEGER_DOT_PRODUCT);

// Only the first is used here. The others serve the caller's own commands and shaders on `vulkan_device`.
constexpr std::array optional{
    dot_product,
    PIXMOOR_FEATURE(3, synchronization2, Synchronization2, SYNCHRONIZATION_2),
    Feature{"maintenance4", VK_API_VERSION_1_3, VK_KHR_MAINTENANCE_4_EXTENSION_NAME,
            PIXMOOR_PLACE(Vulkan13, VULKAN_1_3, maintenance4),
            PIXMOOR_PLACE(Maintenance4, MAINTENANCE_4, maintenance4)},
    Feature{"scalarBlockLayout", VK_API_VERSION_1_2, VK_EXT_SCALAR_BLOCK_LAYOUT_EXTENSION_NAME,
            PIXMOOR_PLACE(Vulkan12, VULKAN_1_2, scalarBlockLayout),
            PIXMOOR_PLACE(ScalarBlockLayout, SCALAR_BLOCK_LAYOUT, scalarBlockLayout)},
};

bool is_on(const void* chain, const Place& place) {
  for (const auto* link = static_cast<const VkBaseInStructure*>(chain); link != nullptr; link = link->pNext) {
    if (link->sType != place.structure) continue;
    return *reinterpret_cast<const VkBool32*>(reinterpret_cast<const std::byte*>(link) + place.offset) ==
           VK_TRUE;
  }
  return false;
}

bool is_on(const void* chain, const Feature& feature) {
  return is_on(chain, feature.in_version) || is_on(chain, feature.alone);
}

}  // namespace

FeatureChain::FeatureChain(VkPhysicalDevice device, std::uint32_t version,
                           std::span<const VkExtensionProperties> offered,
                           PFN_vkGetPhysicalDeviceFeatures2 query) {
  VkPhysicalDeviceFeatures2 found{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, nullptr, {}};
  query(device, &found);
  head.sType = found.sType;
  head.features.shaderInt16 = found.features.shaderInt16;

  // Only the wanted flag of each structure is passed on, since others can cost speed.
  const auto add = [&](const Feature& feature) {
    const bool is_extension = has_extension(offered, feature.extension);
    if (version < feature.core_since && !is_extension) return;
    const std::size_t flag = (feature.alone.offset - offsetof(Link, flags)) / sizeof(VkBool32);
    Link answer{feature.alone.structure, nullptr, {}};
    found.pNext = &answer;
    query(device, &found);
    if (answer.flags.at(flag) != VK_TRUE) return;
    links_.push_back({answer.type, head.pNext, {}});
    links_.back().flags.at(flag) = VK_TRUE;
    head.pNext = &links_.back();
    // The extension is named even beside a newer core version, whose functions an old loader may not know.
    if (is_extension) extensions.push_back(feature.extension);
  };
  for (const Feature& feature : required) add(feature);
  for (const Feature& feature : optional) add(feature);
}

const char* find_missing_feature(const void* chain, const VkPhysicalDeviceFeatures* core) {
  if (core != nullptr ? core->shaderInt16 != VK_TRUE : !is_on(chain, int16)) return "shaderInt16";
  for (const Feature& feature : required) {
    if (!is_on(chain, feature)) return feature.name;
  }
  return nullptr;
}

bool enables_dot_product(const void* chain) { return is_on(chain, dot_product); }

}  // namespace pixmoor::backend::vulkan
