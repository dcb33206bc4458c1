#include "window/window.h"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

#include "base/fail.h"
#include "platform/messages.h"
#include "window/gui.h"

namespace pixmoor::window {
namespace {

[[noreturn]] void fail_to_open(std::string_view advice) {
  const char* cause = nullptr;
  glfwGetError(&cause);
  fail<DeviceError>("cannot open a window ({}); {}", cause != nullptr ? cause : "no cause given", advice);
}

}  // namespace

Window::Window(int width, int height, const std::string& title, std::string_view advice) {
  if (glfwInit() == GLFW_FALSE) fail_to_open(advice);
  handles_.add(glfwTerminate);
  glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
  glfwWindowHint(GLFW_SCALE_TO_MONITOR, GLFW_TRUE);
  window_ = glfwCreateWindow(width, height, title.c_str(), nullptr, nullptr);
  if (window_ == nullptr) fail_to_open(advice);
  glfwSetWindowUserPointer(window_, this);
  install_callbacks();
}

void Window::queue_input(GLFWwindow* window, bool is_motion, std::function<void(ImGuiIO&)> apply) {
  static_cast<Window*>(glfwGetWindowUserPointer(window))
      ->inputs_.push_back({is_motion, Clock::now(), std::move(apply)});
}

void Window::install_callbacks() {
  glfwSetCursorPosCallback(window_, [](GLFWwindow* window, double x, double y) {
    int points = 0;
    int pixels = 0;
    glfwGetWindowSize(window, &points, nullptr);
    glfwGetFramebufferSize(window, &pixels, nullptr);
    const double scale = points > 0 ? 1.0 * pixels / points : 1;
    queue_input(window, true, [at = ImVec2(x * scale, y * scale)](ImGuiIO& io) { add_position(io, at); });
  });
  glfwSetMouseButtonCallback(window_, [](GLFWwindow* window, int button, int action, int /*modifiers*/) {
    if (button >= ImGuiMouseButton_COUNT) return;
    queue_input(window, false, [=](ImGuiIO& io) { add_button(io, button, action == GLFW_PRESS); });
  });
  glfwSetScrollCallback(window_, [](GLFWwindow* window, double /*across*/, double up) {
    queue_input(window, true, [=](ImGuiIO& io) { add_wheel(io, static_cast<float>(up)); });
  });
  glfwSetKeyCallback(window_, [](GLFWwindow* window, int key, int /*scancode*/, int action, int modifiers) {
    if (key < 0 || action == GLFW_REPEAT) return;
    if (key == GLFW_KEY_ESCAPE && action == GLFW_PRESS)
      static_cast<Window*>(glfwGetWindowUserPointer(window))->has_escape_ = true;
    // A letter with Ctrl arrives as its control character, as in a terminal.
    const bool is_shortcut = action == GLFW_PRESS && (modifiers & GLFW_MOD_CONTROL) != 0;
    const char* name = is_shortcut ? glfwGetKeyName(key, 0) : nullptr;
    const int letter = name != nullptr && *name >= 'a' && *name <= 'z' ? *name : 0;
    queue_input(window, false, [=](ImGuiIO& io) {
      add_key(io, key, action == GLFW_PRESS, modifiers);
      if (letter != 0) io.AddInputCharacter(control_character(letter));
    });
  });
  glfwSetCharCallback(window_, [](GLFWwindow* window, unsigned int character) {
    queue_input(window, false, [=](ImGuiIO& io) { io.AddInputCharacter(character); });
  });
  glfwSetWindowRefreshCallback(window_,
                               [](GLFWwindow* window) { queue_input(window, true, [](ImGuiIO&) {}); });
  glfwSetWindowCloseCallback(window_, [](GLFWwindow* window) { queue_input(window, true, [](ImGuiIO&) {}); });
  glfwSetFramebufferSizeCallback(
      window_, [](GLFWwindow* window, int, int) { queue_input(window, true, [](ImGuiIO&) {}); });
}

WindowSystem Window::system() const {
  std::uint32_t count = 0;
  const char** names = glfwGetRequiredInstanceExtensions(&count);
  if (names == nullptr)
    fail<DeviceError>("no Vulkan driver can draw a window; install your GPU's{}",
                      platform::advice(", or mesa-vulkan-drivers", ""));
  return {{names, count}, [this](VkInstance instance) {
            VkSurfaceKHR surface = VK_NULL_HANDLE;
            check(glfwCreateWindowSurface(instance, window_, nullptr, &surface), "reach the window");
            return surface;
          }};
}

VkExtent2D Window::size() const {
  int width = 0;
  int height = 0;
  glfwGetFramebufferSize(window_, &width, &height);
  return {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)};
}

bool Window::is_minimised() const {
  return glfwGetWindowAttrib(window_, GLFW_ICONIFIED) != 0 || size().width == 0;
}

bool Window::should_close() const { return glfwWindowShouldClose(window_) != 0; }

void Window::stay_open() { glfwSetWindowShouldClose(window_, GLFW_FALSE); }

float Window::scale() const {
  float scale = 1;
  glfwGetWindowContentScale(window_, &scale, nullptr);
  return scale;
}

bool Window::wait(double seconds) {
  seconds > 0 && (inputs_.empty() || is_minimised()) ? glfwWaitEventsTimeout(seconds) : glfwPollEvents();
  return !inputs_.empty();
}

std::optional<Clock::time_point> Window::feed(ImGuiIO& io) {
  if (inputs_.empty()) return {};
  const Clock::time_point first = inputs_.front().arrived;
  // Consecutive motion events are merged into one frame, but each button or key event gets its own.
  const bool is_motion = inputs_.front().is_motion;
  do {
    inputs_.front().apply(io);
    inputs_.pop_front();
  } while (is_motion && !inputs_.empty() && inputs_.front().is_motion);
  return first;
}

}  // namespace pixmoor::window
