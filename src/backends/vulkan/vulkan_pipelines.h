#pragma once

#include <map>

#include "backends/kernel_cache.h"
#include "backends/vulkan/vulkan_gpu.h"

namespace pixmoor::backend::vulkan {

/// The kernels compiled for one device. Any thread may use it.
class Pipelines {
 public:
  struct Dispatch {
    VkPipeline pipeline;
    Grid grid;
  };

  explicit Pipelines(const Gpu& gpu);

  /// A pipeline with the workgroup size that suits the device, and the grid that then covers the same work.
  Dispatch dispatch_for(const KernelCode& code, Grid grid);

  VkDescriptorSetLayout texture_layout = VK_NULL_HANDLE;
  /// Shared by all kernels: the push constants, and one set for each sampled image.
  VkPipelineLayout pipeline_layout = VK_NULL_HANDLE;

 private:
  using GroupSize = std::array<int, 2>;

  VkPipeline compile(const KernelCode& code, const GroupSize& group);

  const Gpu& gpu_;
  KernelCache cache_;
  std::mutex mutex_;
  std::map<std::pair<const KernelCode*, GroupSize>, VkPipeline> pipelines_;
  Cleanup cleanup_;
};

}  // namespace pixmoor::backend::vulkan
