// Submission with timeline semaphores in Vulkan 1.1's form, through whichever loader the caller has.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <span>
#include <vector>

namespace pixmoor::backend::vulkan {

struct SemaphorePoint {
  VkSemaphore semaphore;
  std::uint64_t value;  ///< Ignored for a binary semaphore.
};

/// Submits `commands`, which may be null. The waits hold back every stage.
inline VkResult submit_with(PFN_vkQueueSubmit submit, VkQueue queue, VkCommandBuffer commands,
                            std::span<const SemaphorePoint> waits, std::span<const SemaphorePoint> signals,
                            VkFence fence) {
  std::vector<VkSemaphore> semaphores;
  std::vector<std::uint64_t> values;
  for (const auto& points : {waits, signals}) {
    for (const SemaphorePoint& point : points) {
      semaphores.push_back(point.semaphore);
      values.push_back(point.value);
    }
  }
  const auto wait_count = static_cast<std::uint32_t>(waits.size());
  const auto signal_count = static_cast<std::uint32_t>(signals.size());
  const std::vector<VkPipelineStageFlags> stages(wait_count, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
  const VkTimelineSemaphoreSubmitInfo timeline{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                               .pNext = nullptr,
                                               .waitSemaphoreValueCount = wait_count,
                                               .pWaitSemaphoreValues = values.data(),
                                               .signalSemaphoreValueCount = signal_count,
                                               .pSignalSemaphoreValues = values.data() + wait_count};
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = &timeline,
                          .waitSemaphoreCount = wait_count,
                          .pWaitSemaphores = semaphores.data(),
                          .pWaitDstStageMask = stages.data(),
                          .commandBufferCount = commands != VK_NULL_HANDLE ? 1U : 0U,
                          .pCommandBuffers = &commands,
                          .signalSemaphoreCount = signal_count,
                          .pSignalSemaphores = semaphores.data() + wait_count};
  return submit(queue, 1, &info, fence);
}

}  // namespace pixmoor::backend::vulkan
