#pragma once

#include <string>

#include "backends/vulkan/barrier_planner.h"
#include "backends/vulkan/vulkan_gpu.h"

namespace pixmoor::backend::vulkan {

VkCommandPool create_command_pool(const Gpu& gpu, Cleanup& cleanup, std::uint32_t family);
VkCommandBuffer allocate_commands(const Gpu& gpu, VkCommandPool pool, VkCommandBufferLevel level);

/// Records one command buffer, with the barriers that its commands need. The buffer ends with a barrier on
/// all pending accesses, so the next one starts with none, and no barrier names memory that has since been
/// freed.
class CommandWriter final : public Commands {
 public:
  /// `stages` are the pipeline stages that the barriers order.
  CommandWriter(Gpu& gpu, VkCommandBuffer commands, VkPipelineStageFlags stages, bool is_reusable);

  void launch(const Launch& launch) override;
  void copy(const Rows& source, const Rows& target, std::size_t row_bytes, std::size_t rows) override;
  void clear(const Range& range) override;
  void fill_texture(const Rows& source, const Texture& target);
  void execute(VkCommandBuffer reusable);
  /// Writes a timestamp once every earlier command has ended.
  void write_timestamp(VkQueryPool pool, std::uint32_t query);
  void transfer_ownership(VkBuffer buffer, std::uint32_t from_family, std::uint32_t to_family);
  /// Orders all later commands after every earlier one on the queue, whatever memory they access.
  void full_barrier();
  VkCommandBuffer end();

  int command_count() const { return command_count_; }

 private:
  void begin_command(std::span<const Use> uses);
  /// Places a barrier on every access since the last one, if there has been any.
  void flush_barrier();
  /// Orders the stages `next` of later commands after all earlier commands, with these memory dependencies.
  void barrier(VkPipelineStageFlags next, std::span<const VkMemoryBarrier> global,
               std::span<const VkBufferMemoryBarrier> buffers,
               std::span<const VkImageMemoryBarrier> images) const;
  void change_layout(VkImage image, VkImageLayout from, VkImageLayout to) const;
  void set_label(const std::string& label);

  /// Fills in a memory, buffer or image barrier from all earlier commands to all later ones.
  template <class Barrier>
  Barrier make_barrier(VkStructureType type) const;

  Gpu& gpu_;
  VkCommandBuffer commands_;
  VkPipelineStageFlags stages_;
  BarrierPlanner planner_;
  std::vector<BufferAccess> accesses_;
  std::string label_;
  int command_count_ = 0;
  bool writes_to_host_ = false;
};

}  // namespace pixmoor::backend::vulkan
