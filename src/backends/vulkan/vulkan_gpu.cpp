#include "backends/vulkan/vulkan_gpu.h"

#include <algorithm>
#include <optional>
#include <string>

#include "backends/vulkan/vulkan_features.h"
#include "backends/vulkan/vulkan_pipelines.h"

namespace pixmoor::backend::vulkan {
namespace {

// More queues let more streams overlap, but each adds about 20 ms to the time that an H200 takes to open.
constexpr std::uint32_t max_queues_of_family = 2;

std::optional<std::uint32_t> find_family(std::span<const VkQueueFamilyProperties> families, VkQueueFlags with,
                                         VkQueueFlags without) {
  const auto found = std::ranges::find_if(
      families, [&](const auto& family) { return (family.queueFlags & (with | without)) == with; });
  return found != families.end() ? std::optional<std::uint32_t>(found - families.begin()) : std::nullopt;
}

std::vector<const char*> optional_extensions(VkPhysicalDevice physical) {
  const auto present = extensions_of(physical);
  std::vector<const char*> names{VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME, sharing::memory_extension,
                                 sharing::semaphore_extension, host_image_copy::extension};
  std::erase_if(names, [&](const char* name) { return !has_extension(present, name); });
  // On an older version this one depends on further extensions.
  if (properties_of(physical).apiVersion < VK_API_VERSION_1_3)
    std::erase(names, std::string_view(host_image_copy::extension));
  return names;
}

// Cooperative matrices need Vulkan's memory model. With that on, every kernel's atomics need its device
// scope.
bool offers_memory_model(VkPhysicalDevice physical) {
  if (properties_of(physical).apiVersion < VK_API_VERSION_1_2) return false;
  auto model = structure<VkPhysicalDeviceVulkanMemoryModelFeatures>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES);
  VkPhysicalDeviceFeatures2 found{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &model, {}};
  api().vkGetPhysicalDeviceFeatures2(physical, &found);
  return model.vulkanMemoryModel == VK_TRUE && model.vulkanMemoryModelDeviceScope == VK_TRUE;
}

bool offers_byte_matrices(VkInstance instance, VkPhysicalDevice physical) {
  const auto list = reinterpret_cast<PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesNV>(
      api().vkGetInstanceProcAddr(instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesNV"));
  if (list == nullptr || !has_extension(extensions_of(physical), VK_NV_COOPERATIVE_MATRIX_EXTENSION_NAME))
    return false;
  std::uint32_t count = 0;
  if (list(physical, &count, nullptr) != VK_SUCCESS) return false;
  std::vector forms(
      count, structure<VkCooperativeMatrixPropertiesNV>(VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_NV));
  if (list(physical, &count, forms.data()) != VK_SUCCESS) return false;
  return std::ranges::any_of(forms, [](const VkCooperativeMatrixPropertiesNV& form) {
    return form.MSize == 16 && form.NSize == 8 && form.KSize == 32 && form.scope == VK_SCOPE_SUBGROUP_NV &&
           form.AType == VK_COMPONENT_TYPE_UINT8_NV && form.BType == form.AType &&
           form.CType == VK_COMPONENT_TYPE_UINT32_NV && form.DType == form.CType;
  });
}

}  // namespace

Gpu::Gpu(VkPhysicalDevice physical_device) : physical(physical_device), instance_(instance()) {
  create_device();
  pipelines = std::make_unique<Pipelines>(*this);
}

Gpu::Gpu(const VulkanDevice& adopted)
    : physical(adopted.physical_device),
      device(adopted.device),
      compute_queues{{adopted.queue, adopted.queue_family}},
      instance_(adopted.instance),
      is_adopted_(true) {
  if (adopted.queue_family >= families.size() ||
      (families[adopted.queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) {
    fail<InputError>("cannot adopt the Vulkan device: queue family {} does not compute",
                     adopted.queue_family);
  }
  const VkDeviceCreateInfo& info = *adopted.create_info;
  if (const char* missing = find_missing_feature(info.pNext, info.pEnabledFeatures)) {
    fail<DeviceError>("cannot adopt the Vulkan device: it was made without the feature {}", missing);
  }
  has_dot_product = enables_dot_product(info.pNext);
  load_promoted_functions();
  if (adopted.queue_mutex != nullptr) queue_mutex_ = adopted.queue_mutex;
  std::vector<const char*> enabled(info.ppEnabledExtensionNames,
                                   info.ppEnabledExtensionNames + info.enabledExtensionCount);
  // The caller may have enabled this extension without its feature, so it is not used.
  std::erase(enabled, std::string_view(host_image_copy::extension));
  load_extensions(enabled);
  pipelines = std::make_unique<Pipelines>(*this);
}

Gpu::~Gpu() {
  runtime::unless_exiting([&] {
    const std::scoped_lock lock(*queue_mutex_);
    is_adopted_ ? api().vkQueueWaitIdle(compute_queues[0].handle) : api().vkDeviceWaitIdle(device);
  });
  pipelines.reset();
}

VkDeviceSize Gpu::find_max_buffer_bytes() const {
  const VkDeviceSize allocation = properties_of<VkPhysicalDeviceMaintenance3Properties>(
                                      physical, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES)
                                      .maxMemoryAllocationSize;
  if (properties.apiVersion < VK_API_VERSION_1_3 &&
      !has_extension(extensions_of(physical), VK_KHR_MAINTENANCE_4_EXTENSION_NAME))
    return allocation;
  const VkDeviceSize buffer = properties_of<VkPhysicalDeviceMaintenance4Properties>(
                                  physical, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES)
                                  .maxBufferSize;
  // A driver may leave this out for an adopted instance of an older version.
  return buffer != 0 ? std::min(allocation, buffer) : allocation;
}

void Gpu::create_device() {
  // Prefer a family without graphics, since a card switches between its queues several times faster.
  auto compute = find_family(families, VK_QUEUE_COMPUTE_BIT, VK_QUEUE_GRAPHICS_BIT);
  if (!compute) compute = find_family(families, VK_QUEUE_COMPUTE_BIT, 0);
  if (!compute) fail<DeviceError>("the Vulkan device has no compute queue");
  // Look for a family that only transfers. Video engines can copy too, but slowly.
  const auto transfer = find_family(
      families, VK_QUEUE_TRANSFER_BIT,
      ~VkQueueFlags{VK_QUEUE_TRANSFER_BIT | VK_QUEUE_SPARSE_BINDING_BIT | VK_QUEUE_PROTECTED_BIT});
  const std::vector<float> priorities(max_queues_of_family, 1);
  std::vector<VkDeviceQueueCreateInfo> queues;
  for (const auto& family : {compute, transfer}) {
    if (!family) continue;
    queues.push_back({VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, *family,
                      std::min(max_queues_of_family, families[*family].queueCount), priorities.data()});
  }

  const FeatureChain features(physical, properties.apiVersion, extensions_of(physical),
                              api().vkGetPhysicalDeviceFeatures2);
  has_dot_product = enables_dot_product(&features.head);
  std::vector<const char*> names = optional_extensions(physical);
  names.insert(names.end(), features.extensions.begin(), features.extensions.end());
  VkPhysicalDeviceFeatures2 enabled = features.head;
  host_image_copy::Features image_copy{.next = enabled.pNext, .enabled = VK_TRUE};
  if (std::ranges::count(names, std::string_view(host_image_copy::extension)) > 0)
    enabled.pNext = &image_copy;
  VkPhysicalDeviceVulkanMemoryModelFeatures model{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES, enabled.pNext, VK_TRUE, VK_TRUE,
      VK_FALSE};
  VkPhysicalDeviceCooperativeMatrixFeaturesNV matrices{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_NV, &model, VK_TRUE, VK_FALSE};
  has_byte_matrices =
      subgroup_size == 32 && offers_memory_model(physical) && offers_byte_matrices(instance_, physical);
  if (has_byte_matrices) {
    names.push_back(VK_NV_COOPERATIVE_MATRIX_EXTENSION_NAME);
    enabled.pNext = &matrices;
  }
  auto info = structure<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
  info.pNext = &enabled;
  info.queueCreateInfoCount = queues.size();
  info.pQueueCreateInfos = queues.data();
  info.enabledExtensionCount = names.size();
  info.ppEnabledExtensionNames = names.data();
  check(api().vkCreateDevice(physical, &info, nullptr, &device), "open the device");
  cleanup_.add([this] { api().vkDestroyDevice(device, nullptr); });
  load_promoted_functions();
  load_extensions(names);

  for (const VkDeviceQueueCreateInfo& made : queues) {
    const bool computes = made.queueFamilyIndex == *compute;
    for (std::uint32_t i = 0; i < made.queueCount; ++i) {
      HardwareQueue queue{.family = made.queueFamilyIndex};
      if (!computes) queue.stages = VK_PIPELINE_STAGE_TRANSFER_BIT;
      api().vkGetDeviceQueue(device, queue.family, i, &queue.handle);
      (computes ? compute_queues : transfer_queues).push_back(queue);
    }
  }
}

void Gpu::load_promoted_functions() {
  const auto load = [&]<class Function>(Function& function, const std::string& name) {
    function = promoted_function<Function>(api().vkGetDeviceProcAddr, device, name);
    if (function == nullptr)
      fail<DeviceError>(
          "the Vulkan device has no {}: it needs Vulkan 1.2, or that function's extension enabled", name);
  };
  load(promoted.buffer_address, "vkGetBufferDeviceAddress");
  load(promoted.semaphore_value, "vkGetSemaphoreCounterValue");
  load(promoted.wait_semaphores, "vkWaitSemaphores");
  load(promoted.signal_semaphore, "vkSignalSemaphore");
}

void Gpu::load_extensions(std::span<const char* const> enabled) {
  const auto load = [&]<class Function>(Function& function, std::string_view extension, const char* name) {
    if (std::ranges::find(enabled, extension) == enabled.end()) return;
    function = reinterpret_cast<Function>(api().vkGetDeviceProcAddr(device, name));
  };
  load(extensions.host_pointer_properties, VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME,
       "vkGetMemoryHostPointerPropertiesEXT");
  load(extensions.export_memory, sharing::memory_extension, sharing::memory_function);
  load(extensions.export_semaphore, sharing::semaphore_extension, sharing::semaphore_function);
  load(extensions.copy_to_image, host_image_copy::extension, "vkCopyMemoryToImageEXT");
  load(extensions.transition_image, host_image_copy::extension, "vkTransitionImageLayoutEXT");
  extensions.begin_label = reinterpret_cast<PFN_vkCmdBeginDebugUtilsLabelEXT>(
      api().vkGetInstanceProcAddr(instance_, "vkCmdBeginDebugUtilsLabelEXT"));
  extensions.end_label = reinterpret_cast<PFN_vkCmdEndDebugUtilsLabelEXT>(
      api().vkGetInstanceProcAddr(instance_, "vkCmdEndDebugUtilsLabelEXT"));
}

HardwareQueue Gpu::next_compute_queue() { return compute_queues[streams_++ % compute_queues.size()]; }

void Gpu::submit(VkQueue queue, VkCommandBuffer commands, std::span<const SemaphorePoint> waits,
                 std::span<const SemaphorePoint> signals) {
  const std::scoped_lock lock(*queue_mutex_);
  check(submit_with(api().vkQueueSubmit, queue, commands, waits, signals, VK_NULL_HANDLE), "submit its work");
}

VulkanDevice Gpu::native() const {
  return {instance_, physical,    device, compute_queues[0].family, compute_queues[0].handle,
          nullptr,   queue_mutex_};
}

VkSemaphore Gpu::create_timeline(Cleanup& cleanup, const void* next) const {
  const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, next,
                                       VK_SEMAPHORE_TYPE_TIMELINE, 0};
  const VkSemaphoreCreateInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type, 0};
  return create(cleanup, api().vkCreateSemaphore, api().vkDestroySemaphore, info, "create a semaphore");
}

VkSemaphore Gpu::take_semaphore() {
  const std::scoped_lock lock(semaphores_mutex_);
  if (spare_semaphores_.empty()) return create_timeline(cleanup_, nullptr);
  VkSemaphore spare = spare_semaphores_.back();
  spare_semaphores_.pop_back();
  return spare;
}

void Gpu::return_semaphore(VkSemaphore semaphore) noexcept {
  const std::scoped_lock lock(semaphores_mutex_);
  spare_semaphores_.push_back(semaphore);
}

}  // namespace pixmoor::backend::vulkan
