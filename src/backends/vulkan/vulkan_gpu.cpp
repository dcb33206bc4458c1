#include "backends/vulkan/vulkan_gpu.h"

#include <algorithm>

namespace pixmoor::backend::vulkan {
namespace {

std::uint32_t find_compute_family(VkPhysicalDevice physical) {
  std::uint32_t count = 0;
  api().vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  api().vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
  for (std::uint32_t i = 0; i < count; ++i) {
    if ((families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0) return i;
  }
  fail<DeviceError>("the Vulkan device has no compute queue");
}

std::uint32_t find_memory_type(VkPhysicalDevice physical, std::uint32_t allowed, bool pinned) {
  constexpr VkMemoryPropertyFlags mapped =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  const VkMemoryPropertyFlags required = pinned ? mapped : 0;
  // The host reads uncached memory very slowly.
  const VkMemoryPropertyFlags preferred =
      pinned ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  VkPhysicalDeviceMemoryProperties memory{};
  api().vkGetPhysicalDeviceMemoryProperties(physical, &memory);
  for (const VkMemoryPropertyFlags wanted : {required | preferred, required}) {
    for (std::uint32_t i = 0; i < memory.memoryTypeCount; ++i) {
      if ((allowed >> i & 1U) != 0 && (memory.memoryTypes[i].propertyFlags & wanted) == wanted) return i;
    }
  }
  fail<DeviceError>("the Vulkan device has no suitable kind of memory");
}

KernelCache cache_for(VkPhysicalDevice physical) {
  const VkPhysicalDeviceProperties properties = properties_of(physical);
  const std::string uuid(std::begin(properties.pipelineCacheUUID), std::end(properties.pipelineCacheUUID));
  return {kernel_cache_folder(), fmt::format("vulkan {} {}", properties.vendorID, properties.deviceID),
          std::to_string(properties.driverVersion) + uuid};
}

Bytes contents_of(VkDevice device, VkPipelineCache cache) {
  std::size_t size = 0;
  api().vkGetPipelineCacheData(device, cache, &size, nullptr);
  Bytes bytes(size);
  bytes.resize(api().vkGetPipelineCacheData(device, cache, &size, bytes.data()) == VK_SUCCESS ? size : 0);
  return bytes;
}

}  // namespace

Gpu::Gpu(VkPhysicalDevice physical_device)
    : physical(physical_device),
      queue_family(find_compute_family(physical_device)),
      cache_(cache_for(physical_device)) {
  auto v11 =
      structure<VkPhysicalDeviceVulkan11Properties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES);
  auto properties = structure<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
  properties.pNext = &v11;
  api().vkGetPhysicalDeviceProperties2(physical, &properties);
  limits = properties.properties.limits;
  max_allocation_bytes = v11.maxMemoryAllocationSize;
  create_device();
  create_layouts();
}

Gpu::~Gpu() {
  if (!runtime::process_is_exiting()) api().vkDeviceWaitIdle(device);
}

void Gpu::create_device() {
  const float priority = 1;
  auto queue = structure<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
  queue.queueFamilyIndex = queue_family;
  queue.queueCount = 1;
  queue.pQueuePriorities = &priority;
  FeatureChain features;
  for (const auto& feature : features.needed()) *feature.first = VK_TRUE;
  auto info = structure<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
  info.pNext = &features.core;
  info.queueCreateInfoCount = 1;
  info.pQueueCreateInfos = &queue;
  check(api().vkCreateDevice(physical, &info, nullptr, &device), "open the device");
  cleanup_.add([this] { api().vkDestroyDevice(device, nullptr); });
  api().vkGetDeviceQueue(device, queue_family, 0, &queue_);
}

void Gpu::create_layouts() {
  constexpr std::string_view action = "create the kernels' layout";
  auto sampling = structure<VkSamplerCreateInfo>(VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO);
  sampling.magFilter = sampling.minFilter = VK_FILTER_LINEAR;
  sampling.addressModeU = sampling.addressModeV = sampling.addressModeW =
      VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
  VkSampler sampler = create(cleanup_, api().vkCreateSampler, api().vkDestroySampler, sampling, action);

  const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1,
                                             VK_SHADER_STAGE_COMPUTE_BIT, &sampler};
  auto set = structure<VkDescriptorSetLayoutCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
  set.bindingCount = 1;
  set.pBindings = &binding;
  texture_layout =
      create(cleanup_, api().vkCreateDescriptorSetLayout, api().vkDestroyDescriptorSetLayout, set, action);

  std::array<VkDescriptorSetLayout, max_textures> sets{};
  sets.fill(texture_layout);
  const VkPushConstantRange constants{VK_SHADER_STAGE_COMPUTE_BIT, 0, max_argument_bytes};
  auto layout = structure<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
  layout.setLayoutCount = sets.size();
  layout.pSetLayouts = sets.data();
  layout.pushConstantRangeCount = 1;
  layout.pPushConstantRanges = &constants;
  pipeline_layout =
      create(cleanup_, api().vkCreatePipelineLayout, api().vkDestroyPipelineLayout, layout, action);
}

VkDeviceMemory Gpu::allocate(Cleanup& cleanup, const VkMemoryRequirements& requirements, bool pinned) const {
  auto flags = structure<VkMemoryAllocateFlagsInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO);
  flags.flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT;
  auto info = structure<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
  info.pNext = &flags;
  info.allocationSize = requirements.size;
  info.memoryTypeIndex = find_memory_type(physical, requirements.memoryTypeBits, pinned);
  return create(cleanup, api().vkAllocateMemory, api().vkFreeMemory, info,
                fmt::format("allocate {} MiB", requirements.size >> 20));
}

VkPipeline Gpu::pipeline(const KernelCode& code) {
  const std::scoped_lock lock(objects_mutex_);
  VkPipeline& pipeline = pipelines_[&code];
  if (pipeline != VK_NULL_HANDLE) return pipeline;
  if (code.spirv.empty()) fail<DeviceError>("kernel {} has no Vulkan version", code.name);

  const std::string action = fmt::format("compile kernel {}", code.name);
  Cleanup temporary;
  auto shader = structure<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  shader.codeSize = code.spirv.size();
  shader.pCode = reinterpret_cast<const std::uint32_t*>(code.spirv.data());
  auto info = structure<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
  info.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
  info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
  info.stage.module =
      create(temporary, api().vkCreateShaderModule, api().vkDestroyShaderModule, shader, action);
  info.stage.pName = "main";
  info.layout = pipeline_layout;

  const Bytes stored = cache_.load(code.name, code.spirv);
  auto contents = structure<VkPipelineCacheCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO);
  contents.initialDataSize = stored.size();
  contents.pInitialData = stored.data();
  VkPipelineCache cache =
      create(temporary, api().vkCreatePipelineCache, api().vkDestroyPipelineCache, contents, action);
  check(api().vkCreateComputePipelines(device, cache, 1, &info, nullptr, &pipeline), action);
  cleanup_.add([this, built = pipeline] { api().vkDestroyPipeline(device, built, nullptr); });
  if (stored.empty()) cache_.store(code.name, code.spirv, contents_of(device, cache));
  return pipeline;
}

VkSemaphore Gpu::take_semaphore() {
  const std::scoped_lock lock(objects_mutex_);
  if (!spare_semaphores_.empty()) {
    VkSemaphore spare = spare_semaphores_.back();
    spare_semaphores_.pop_back();
    return spare;
  }
  auto type = structure<VkSemaphoreTypeCreateInfo>(VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
  type.semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE;
  auto info = structure<VkSemaphoreCreateInfo>(VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO);
  info.pNext = &type;
  return create(cleanup_, api().vkCreateSemaphore, api().vkDestroySemaphore, info, "create a semaphore");
}

void Gpu::return_semaphore(VkSemaphore semaphore) noexcept {
  const std::scoped_lock lock(objects_mutex_);
  spare_semaphores_.push_back(semaphore);
}

void Gpu::submit(const VkSubmitInfo& submission) {
  const std::scoped_lock lock(queue_mutex_);
  check(api().vkQueueSubmit(queue_, 1, &submission, VK_NULL_HANDLE), "submit its work");
}

}  // namespace pixmoor::backend::vulkan
