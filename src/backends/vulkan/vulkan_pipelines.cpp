#include "backends/vulkan/vulkan_pipelines.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "backends/vulkan/spirv_edits.h"

namespace pixmoor::backend::vulkan {
namespace {

KernelCache cache_for(const VkPhysicalDeviceProperties& properties) {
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

// Workaround "lavapipe's unmasked uniform loads": it runs the rest of a loop's body after the last invocation
// has left, and there it masks only loads whose addresses differ between invocations. So a load at a loop's
// counter goes one element too far. With a bit that no invocation's index has, all addresses seem to differ.
std::uint32_t divergence_mask(const VkPhysicalDeviceProperties& properties) {
  const bool is_lavapipe =
      properties.vendorID == VK_VENDOR_ID_MESA && properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  return is_lavapipe && VK_API_VERSION_MAJOR(properties.driverVersion) > 22 ? 1U << 16 : 0;
}

}  // namespace

Pipelines::Pipelines(const Gpu& gpu) : gpu_(gpu), cache_(cache_for(gpu.properties)) {
  constexpr std::string_view action = "create the kernels' layout";
  auto sampling = structure<VkSamplerCreateInfo>(VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO);
  sampling.magFilter = sampling.minFilter = VK_FILTER_LINEAR;
  sampling.addressModeU = sampling.addressModeV = sampling.addressModeW =
      VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
  VkSampler sampler = gpu.create(cleanup_, api().vkCreateSampler, api().vkDestroySampler, sampling, action);

  const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1,
                                             VK_SHADER_STAGE_COMPUTE_BIT, &sampler};
  auto set = structure<VkDescriptorSetLayoutCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
  set.bindingCount = 1;
  set.pBindings = &binding;
  texture_layout = gpu.create(cleanup_, api().vkCreateDescriptorSetLayout, api().vkDestroyDescriptorSetLayout,
                              set, action);

  std::array<VkDescriptorSetLayout, max_textures> sets{};
  sets.fill(texture_layout);
  const VkPushConstantRange constants{VK_SHADER_STAGE_COMPUTE_BIT, 0, max_argument_bytes};
  auto layout = structure<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
  layout.setLayoutCount = sets.size();
  layout.pSetLayouts = sets.data();
  layout.pushConstantRangeCount = 1;
  layout.pPushConstantRanges = &constants;
  pipeline_layout =
      gpu.create(cleanup_, api().vkCreatePipelineLayout, api().vkDestroyPipelineLayout, layout, action);
}

Pipelines::Dispatch Pipelines::dispatch_for(const KernelCode& code, Grid grid) {
  // Workgroups are halved until they have at most eight subgroups. That many fill a GPU core, and devices
  // with narrow subgroups, such as those of phones, have few registers for more.
  const int wanted = std::max(64, 8 * static_cast<int>(gpu_.subgroup_size));
  GroupSize group{code.group_width, code.group_height};
  while (code.fits_any_group && group[0] * group[1] > wanted) {
    const int axis = group[1] > 1 ? 1 : 0;
    int& count = axis == 1 ? grid.y : grid.x;
    if (count > max_groups / 2) break;
    group[axis] /= 2;
    count *= 2;
  }
  const std::scoped_lock lock(mutex_);
  VkPipeline& pipeline = pipelines_[{&code, group}];
  if (pipeline == VK_NULL_HANDLE) pipeline = compile(code, group);
  return {pipeline, grid};
}

VkPipeline Pipelines::compile(const KernelCode& code, const GroupSize& group) {
  if (code.spirv.empty()) fail<DeviceError>("kernel {} has no Vulkan version", code.name);

  const std::string action = fmt::format("compile kernel {}", code.name);
  Cleanup temporary;
  auto shader = structure<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  shader.codeSize = code.spirv.size();
  shader.pCode = reinterpret_cast<const std::uint32_t*>(code.spirv.data());
  std::vector<std::uint32_t> edited;
  if (!gpu_.has_dot_product) {
    edited = without_dot_products(code.spirv);
    shader.codeSize = edited.size() * sizeof edited[0];
    shader.pCode = edited.data();
  }
  auto info = structure<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
  info.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
  info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
  info.stage.module =
      gpu_.create(temporary, api().vkCreateShaderModule, api().vkDestroyShaderModule, shader, action);
  info.stage.pName = "main";
  info.layout = pipeline_layout;
  // In the order of their ids in prelude.glsl. A kernel ignores those that it does not declare.
  const std::array<std::uint32_t, 4> values{
      static_cast<std::uint32_t>(group[0]), static_cast<std::uint32_t>(group[1]),
      gpu_.has_dot_product ? VK_TRUE : VK_FALSE, divergence_mask(gpu_.properties)};
  constexpr std::array<VkSpecializationMapEntry, 4> places{{{0, 0, 4}, {1, 4, 4}, {2, 8, 4}, {3, 12, 4}}};
  const VkSpecializationInfo constants{places.size(), places.data(), sizeof values, values.data()};
  info.stage.pSpecializationInfo = &constants;

  const std::string entry =
      fmt::format("{}-{}x{}{}", code.name, group[0], group[1], gpu_.has_dot_product ? "" : "-no-dot");
  const Bytes stored = cache_.load(entry, code.spirv);
  auto contents = structure<VkPipelineCacheCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO);
  contents.initialDataSize = stored.size();
  contents.pInitialData = stored.data();
  VkPipelineCache cache =
      gpu_.create(temporary, api().vkCreatePipelineCache, api().vkDestroyPipelineCache, contents, action);
  VkDevice device = gpu_.device;
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(api().vkCreateComputePipelines(device, cache, 1, &info, nullptr, &pipeline), action);
  cleanup_.add([device, pipeline] { api().vkDestroyPipeline(device, pipeline, nullptr); });
  if (stored.empty()) cache_.store(entry, code.spirv, contents_of(device, cache));
  return pipeline;
}

}  // namespace pixmoor::backend::vulkan
