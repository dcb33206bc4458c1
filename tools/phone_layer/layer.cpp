// The layer's place in the loader's chains of calls.
#include "layer.h"

#include <vulkan/vk_layer.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>

namespace pixmoor::phone {
namespace {

struct Chains {
  std::mutex mutex;
  std::map<void*, NextInstance> instances;
  std::map<void*, NextDevice> devices;
};

// It is never destroyed, since a program may close its devices at exit.
Chains& chains() {
  static auto* const all = new Chains;
  return *all;
}

// A handle starts with the loader's dispatch table, which an instance shares with its physical devices.
void* key_of(void* handle) { return *static_cast<void**>(handle); }

template <class Next>
Next look_up(const std::map<void*, Next>& known, void* handle) {
  const std::scoped_lock lock(chains().mutex);
  return known.at(key_of(handle));
}

/// Takes this layer's link from the list that the loader puts in a create info.
template <class LoaderInfo>
auto take_link(const void* chain, VkStructureType type) {
  const auto* info = static_cast<const LoaderInfo*>(chain);
  while (info->sType != type || info->function != VK_LAYER_LINK_INFO)
    info = static_cast<const LoaderInfo*>(info->pNext);
  const auto link = *info->u.pLayerInfo;
  const_cast<LoaderInfo*>(info)->u.pLayerInfo = link.pNext;
  return link;
}

#define PHONE_LOAD(name) next.name = reinterpret_cast<PFN_##name>(find(*made, #name));

VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                                    VkInstance* made) {
  const auto find =
      take_link<VkLayerInstanceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)
          .pfnNextGetInstanceProcAddr;
  const VkResult result =
      reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"))(info, allocator, made);
  if (result != VK_SUCCESS) return result;
  NextInstance next{.handle = *made};
  PHONE_INSTANCE_FUNCTIONS(PHONE_LOAD)
  next.vkGetInstanceProcAddr = find;
  const std::scoped_lock lock(chains().mutex);
  chains().instances[key_of(*made)] = next;
  return result;
}

VkResult VKAPI_CALL create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                                  const VkAllocationCallbacks* allocator, VkDevice* made) {
  require_old(*info);
  const auto link =
      take_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  const auto create = reinterpret_cast<PFN_vkCreateDevice>(
      link.pfnNextGetInstanceProcAddr(next_of(physical).handle, "vkCreateDevice"));
  const VkResult result = create(physical, info, allocator, made);
  if (result != VK_SUCCESS) return result;
  const auto find = link.pfnNextGetDeviceProcAddr;
  NextDevice next{.physical = physical};
  PHONE_DEVICE_FUNCTIONS(PHONE_LOAD)
  next.vkGetDeviceProcAddr = find;
  const std::scoped_lock lock(chains().mutex);
  chains().devices[key_of(*made)] = next;
  return result;
}

PFN_vkVoidFunction find_hook(std::string_view name);

PFN_vkVoidFunction VKAPI_CALL instance_function(VkInstance instance, const char* name) {
  if (const PFN_vkVoidFunction own = find_hook(name)) return own;
  return instance != nullptr ? look_up(chains().instances, instance).vkGetInstanceProcAddr(instance, name)
                             : nullptr;
}

PFN_vkVoidFunction VKAPI_CALL device_function(VkDevice device, const char* name) {
  const PFN_vkVoidFunction next = next_of(device).vkGetDeviceProcAddr(device, name);
  if (next == nullptr || is_newer_command(name)) return nullptr;
  const PFN_vkVoidFunction own = find_hook(name);
  return own != nullptr ? own : next;
}

PFN_vkVoidFunction find_hook(std::string_view name) {
  static const Hooks hooks = [] {
    Hooks all{PHONE_HOOK(vkCreateInstance, create_instance), PHONE_HOOK(vkCreateDevice, create_device),
              PHONE_HOOK(vkGetInstanceProcAddr, instance_function),
              PHONE_HOOK(vkGetDeviceProcAddr, device_function)};
    all.merge(version_hooks());
    all.merge(memory_hooks());
    return all;
  }();
  const auto found = hooks.find(name);
  return found != hooks.end() ? found->second : nullptr;
}

}  // namespace

NextInstance next_of(VkPhysicalDevice device) { return look_up(chains().instances, device); }
NextDevice next_of(VkDevice device) { return look_up(chains().devices, device); }

void refuse(std::string_view what) {
  std::fprintf(stderr, "The phone layer refuses %.*s\n", static_cast<int>(what.size()), what.data());
  std::abort();
}

}  // namespace pixmoor::phone

// The manifest names this in place of vkNegotiateLoaderLayerInterfaceVersion, whose declaration in the header
// could not be exported on Windows. CMake exports it.
extern "C" VkResult VKAPI_CALL pixmoor_phone_negotiate(VkNegotiateLayerInterface* versions) {
  versions->loaderLayerInterfaceVersion = 2;
  versions->pfnGetInstanceProcAddr = pixmoor::phone::instance_function;
  versions->pfnGetDeviceProcAddr = pixmoor::phone::device_function;
  versions->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
