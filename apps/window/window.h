// The window, and its input.
#pragma once

#include <imgui.h>

#include <chrono>
#include <deque>
#include <utility>

#include "window/gpu.h"

struct GLFWwindow;

namespace pixmoor::window {

using Clock = std::chrono::steady_clock;

class Window {
 public:
  /// `advice` ends the error if there is no display.
  Window(int width, int height, const std::string& title, std::string_view advice);

  WindowSystem system() const;
  VkExtent2D size() const;
  bool is_minimised() const;
  bool should_close() const;
  /// Forgets that the user asked to close it.
  void stay_open();
  /// Whether Esc has been pressed since the last call, however much other input still waits.
  bool take_escape() { return std::exchange(has_escape_, false); }
  /// How many pixels a point has on this screen.
  float scale() const;

  /// Sleeps until there is input, for at most `seconds`. Returns true if there is.
  bool wait(double seconds);
  /// Gives Dear ImGui one frame's worth of the queued input, so that a quick click is not lost. Returns the
  /// time at which the first of those events arrived.
  std::optional<Clock::time_point> feed(ImGuiIO& io);

 private:
  struct Input {
    bool is_motion;
    Clock::time_point arrived;
    std::function<void(ImGuiIO&)> apply;
  };

  static void queue_input(GLFWwindow* window, bool is_motion, std::function<void(ImGuiIO&)> apply);
  void install_callbacks();

  Handles handles_;
  GLFWwindow* window_ = nullptr;
  std::deque<Input> inputs_;
  bool has_escape_ = false;
};

}  // namespace pixmoor::window
