#pragma once

#include <imgui.h>

#include <map>
#include <optional>

#include "window/targets.h"

namespace pixmoor::window {

/// Draws Dear ImGui's lists. Their pictures are those of texture_of.
class Painter {
 public:
  Painter(const Gpu& gpu, const Stream& stream, VkFormat format);
  Painter(const Painter&) = delete;
  Painter& operator=(const Painter&) = delete;
  ~Painter() { vkQueueWaitIdle(gpu_.queue); }

  /// Submits a frame, which runs after the work enqueued on the stream so far. For an offscreen target, the
  /// frame is also copied to `copy`, unless that is empty.
  void draw(const ImDrawData& lists, const Target& target, const DeviceArray& copy = {});
  /// Waits for the frame last submitted, and returns the milliseconds that the device spent on it.
  double finish();
  /// Draws the lists off screen, and returns the frame as RGB on the host.
  Image screenshot(const ImDrawData& lists);

 private:
  void create_render_pass();
  void create_pipeline();
  VkDeviceAddress address_of(const DeviceArray& array) const;
  void update_fonts(const ImDrawData& lists);
  void gather_vertices(const ImDrawData& lists);
  void begin_render_pass(const Target& target);
  void record_lists(const ImDrawData& lists, VkExtent2D size);
  void submit(const Target& target);

  const Gpu& gpu_;
  Stream stream_;
  VkFormat format_;
  std::map<const void*, DeviceArray> fonts_;  // by the atlas that each is a copy of
  DeviceArray vertices_;
  Handles handles_;
  std::optional<Handles> frame_handles_;  // of the frame last submitted
  VkRenderPass pass_ = VK_NULL_HANDLE;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkPipeline pipeline_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  VkFence done_ = VK_NULL_HANDLE;
  VkQueryPool timestamps_ = VK_NULL_HANDLE;
};

}  // namespace pixmoor::window
