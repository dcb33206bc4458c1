#pragma once

#include <deque>
#include <optional>

#include "backends/vulkan/command_writer.h"
#include "backends/vulkan/vulkan_marker.h"

namespace pixmoor::backend::vulkan {

/// A stream's work on one hardware queue: commands gather in a command buffer, and each submission raises a
/// timeline semaphore.
class Lane : public Resource {
 public:
  Lane(const std::shared_ptr<Gpu>& gpu, const HardwareQueue& hardware);
  ~Lane() override;

  /// Where the next command goes.
  CommandWriter& writer();
  /// Submits what is open, and has that raise `also` too, if it is given.
  std::shared_ptr<VulkanMarker> mark(const VulkanMarker* also = nullptr);
  void wait_for(std::shared_ptr<VulkanMarker> marker);

  const HardwareQueue queue;

 private:
  struct Submission {
    VkCommandBuffer commands;
    std::uint64_t done_at;
    std::vector<std::shared_ptr<VulkanMarker>> waits;
  };

  void submit(const VulkanMarker* also);
  void require_unbroken() const;

  std::shared_ptr<Gpu> gpu_;
  std::shared_ptr<Semaphore> semaphore_;
  std::uint64_t submitted_;
  Cleanup cleanup_;
  VkCommandPool pool_;
  std::optional<CommandWriter> writer_;
  std::vector<std::shared_ptr<VulkanMarker>> waits_;
  std::deque<Submission> in_flight_;
  std::string failure_;  // of a submission, whose commands are gone, so that no later result can be trusted
};

}  // namespace pixmoor::backend::vulkan
