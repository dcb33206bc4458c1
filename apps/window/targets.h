// The images that frames are drawn into.
#pragma once

#include "window/gpu.h"
#include "window/present_mode.h"

namespace pixmoor::window {

struct Target {
  VkImage image = VK_NULL_HANDLE;
  VkImageView view = VK_NULL_HANDLE;
  VkExtent2D size{};
  VkSemaphore acquired = VK_NULL_HANDLE;  ///< Both semaphores are null for an offscreen target.
  VkSemaphore drawn = VK_NULL_HANDLE;
};

/// Chooses an 8-bit UNORM format rather than an sRGB one, so that levels reach the screen unchanged.
VkFormat choose_format(const Gpu& gpu);

class OffscreenTarget {
 public:
  OffscreenTarget(const Gpu& gpu, VkFormat format, VkExtent2D size);

  Target target;

 private:
  Handles handles_;
};

class Swapchain {
 public:
  Swapchain(const Gpu& gpu, VkFormat format);
  Swapchain(const Swapchain&) = delete;
  Swapchain& operator=(const Swapchain&) = delete;
  ~Swapchain() { vkQueueWaitIdle(gpu_.queue); }

  bool offers(PresentMode mode) const;
  /// The next image, or null while the window has no area or is changing its size.
  const Target* acquire(VkExtent2D window, PresentMode mode);
  void present();

 private:
  bool rebuild(VkExtent2D window, PresentMode mode);

  const Gpu& gpu_;
  VkFormat format_;
  std::vector<VkPresentModeKHR> modes_;
  std::unique_ptr<Handles> handles_;
  VkSwapchainKHR chain_ = VK_NULL_HANDLE;
  std::vector<Target> targets_;
  std::uint32_t current_ = 0;
  VkExtent2D window_{};
  PresentMode mode_ = PresentMode::fifo;
  bool is_stale_ = true;
};

}  // namespace pixmoor::window
