// All that a program needs to draw frames: a window or none, the device that shows them, and the one that
// computes.
#pragma once

#include "base/stopwatch.h"
#include "window/gui.h"
#include "window/painter.h"
#include "window/window.h"

namespace pixmoor::window {

class Screen {
 public:
  /// Without a window, it draws off screen. `device` names the one that computes, as for Device::open.
  Screen(std::unique_ptr<Window> given, const std::string& device);

  /// Starts a frame of Dear ImGui, and returns its size.
  ImVec2 begin_frame(const Target& target);
  /// Draws it, presents it if there is a swapchain, and waits. Returns the milliseconds that the device took.
  double end_frame(const Target& target, Swapchain* swapchain);
  Image screenshot() { return painter_.screenshot(*ImGui::GetDrawData()); }
  /// That of the device that computes, under the name by which the user knows it.
  DeviceInfo device_info() const;

  std::unique_ptr<Window> window;
  Gpu gpu;
  VkFormat format = choose_format(gpu);
  Stream display_stream{*gpu.adopted};
  Stream compute_stream;

 private:
  GuiContext gui_{window ? window->scale() : 1};
  Painter painter_{gpu, display_stream, format};
  Stopwatch since_last_frame_;
};

/// Empty if there are no times.
std::vector<double> median_and_p99(std::vector<double> times);

}  // namespace pixmoor::window
