// The Vulkan device that draws the window.
#pragma once

#include <vulkan/vulkan_core.h>

#include <functional>
#include <optional>
#include <span>

#include "pixmoor/interop.h"

namespace pixmoor::window {

/// Throws DeviceError, naming the action, if the result is an error.
void check(VkResult result, std::string_view action);

/// Destroys handles in reverse order, also when a constructor fails halfway.
class Handles {
 public:
  Handles() = default;
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;
  ~Handles() {
    for (; !steps_.empty(); steps_.pop_back()) steps_.back()();
  }

  void add(std::function<void()> step) { steps_.push_back(std::move(step)); }

  template <class Info, class Handle>
  Handle create(VkDevice device,
                VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const Info& info) {
    Handle handle = VK_NULL_HANDLE;
    check(make(device, &info, nullptr, &handle), "set the window up");
    add([=] { destroy(device, handle, nullptr); });
    return handle;
  }

 private:
  std::vector<std::function<void()>> steps_;
};

/// What Vulkan needs from the window system to draw a window. It is empty for offscreen rendering.
struct WindowSystem {
  std::span<const char* const> extensions;
  std::function<VkSurfaceKHR(VkInstance)> create_surface;
};

class Gpu {
 public:
  /// `index` is the N of a device name "vulkan:N". Without it, the first device that can show the window is
  /// taken.
  Gpu(const WindowSystem& system, std::optional<int> index);

 private:
  void choose(std::optional<int> index);
  void open();

  Handles handles_;  // Declared first, so that it is destroyed last.

 public:
  VkInstance instance = VK_NULL_HANDLE;
  VkSurfaceKHR surface = VK_NULL_HANDLE;
  int number = 0;  ///< The N of the device's name, "vulkan:N".
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  std::uint32_t family = 0;
  VkQueue queue = VK_NULL_HANDLE;
  PFN_vkGetBufferDeviceAddress buffer_address = nullptr;  ///< An old loader does not export it.
  double tick_ms = 0;  ///< The period of the queue's timestamps, or 0 if it has none.
  /// The Vulkan device and queue above, wrapped as a pixmoor Device.
  std::optional<Device> adopted;
};

}  // namespace pixmoor::window
