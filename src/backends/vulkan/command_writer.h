#pragma once

#include <string>

#include "backends/vulkan/barrier_planner.h"
#include "backends/vulkan/vulkan_gpu.h"

namespace pixmoor::backend::vulkan {

VkCommandPool create_command_pool(const Gpu& gpu, Cleanup& cleanup, std::uint32_t family);
VkCommandBuffer allocate_commands(const Gpu& gpu, VkCommandPool pool, VkCommandBufferLevel level);

/// Fills one command buffer, with the barriers that its commands need. It ends with a barrier on all that is
/// pending, so the next buffer starts clean, and no barrier names memory that has been freed since.
class CommandWriter final : public Commands {
 public:
  /// `stages` are those that its barriers order.
  CommandWriter(Gpu& gpu, VkCommandBuffer commands, VkPipelineStageFlags2 stages, bool is_reusable);

  void launch(const Launch& launch) override;
  void copy(const Rows& source, const Rows& target, std::size_t row_bytes, std::size_t rows) override;
  void clear(const Range& range) override;
  void fill_texture(const Rows& source, const Texture& target);
  void execute(VkCommandBuffer reusable);
  /// Once every earlier command has ended.
  void write_timestamp(VkQueryPool pool, std::uint32_t query);
  void pass_ownership(VkBuffer buffer, std::uint32_t from_family, std::uint32_t to_family);
  /// Orders the commands after it behind every earlier one on the queue, whatever they touched.
  void follow_everything();
  VkCommandBuffer end();

  int command_count() const { return command_count_; }

 private:
  void begin_command(std::span<const Use> uses);
  void settle();
  void barrier(std::span<const VkMemoryBarrier2> global, std::span<const VkBufferMemoryBarrier2> buffers,
               std::span<const VkImageMemoryBarrier2> images) const;
  void change_layout(VkImage image, VkImageLayout from, VkImageLayout to) const;
  void set_label(const std::string& label);

  /// A barrier of any kind, from all earlier commands to all later ones.
  template <class Barrier>
  Barrier between_commands(VkStructureType type) const;

  Gpu& gpu_;
  VkCommandBuffer commands_;
  VkPipelineStageFlags2 stages_;
  BarrierPlanner planner_;
  std::vector<BufferAccess> accesses_;
  std::string label_;
  int command_count_ = 0;
  bool writes_to_host_ = false;
};

}  // namespace pixmoor::backend::vulkan
