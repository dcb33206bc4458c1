#include "window/targets.h"

#include <bit>

#include "backends/vulkan/vulkan_enumerate.h"
#include "pixmoor/error.h"

namespace pixmoor::window {
namespace {

using backend::vulkan::enumerate;

VkPresentModeKHR to_vulkan(PresentMode mode) {
  constexpr std::array modes{VK_PRESENT_MODE_FIFO_KHR, VK_PRESENT_MODE_MAILBOX_KHR,
                             VK_PRESENT_MODE_IMMEDIATE_KHR};
  return modes.at(static_cast<std::size_t>(mode));
}

VkImageView create_view(const Gpu& gpu, Handles& handles, VkImage image, VkFormat format) {
  return handles.create(gpu.device, vkCreateImageView, vkDestroyImageView,
                        {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                         .image = image,
                         .viewType = VK_IMAGE_VIEW_TYPE_2D,
                         .format = format,
                         .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}});
}

std::uint32_t lowest_bit(std::uint32_t bits) { return 1U << std::countr_zero(bits); }

}  // namespace

VkFormat choose_format(const Gpu& gpu) {
  if (gpu.surface == VK_NULL_HANDLE) return VK_FORMAT_R8G8B8A8_UNORM;
  for (const auto& [format, space] :
       enumerate<VkSurfaceFormatKHR>(vkGetPhysicalDeviceSurfaceFormatsKHR, gpu.physical, gpu.surface)) {
    const bool is_plain = format == VK_FORMAT_B8G8R8A8_UNORM || format == VK_FORMAT_R8G8B8A8_UNORM;
    if (is_plain && space == VK_COLOR_SPACE_SRGB_NONLINEAR_KHR) return format;
  }
  throw DeviceError("the window has no format of 8 bits a colour");
}

OffscreenTarget::OffscreenTarget(const Gpu& gpu, VkFormat format, VkExtent2D size) {
  target.size = size;
  target.image =
      handles_.create(gpu.device, vkCreateImage, vkDestroyImage,
                      {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                       .imageType = VK_IMAGE_TYPE_2D,
                       .format = format,
                       .extent = {size.width, size.height, 1},
                       .mipLevels = 1,
                       .arrayLayers = 1,
                       .samples = VK_SAMPLE_COUNT_1_BIT,
                       .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT});
  VkMemoryRequirements needs{};
  vkGetImageMemoryRequirements(gpu.device, target.image, &needs);
  VkPhysicalDeviceMemoryProperties kinds{};
  vkGetPhysicalDeviceMemoryProperties(gpu.physical, &kinds);
  std::uint32_t local = 0;
  for (std::uint32_t i = 0; i < kinds.memoryTypeCount; ++i)
    local |= (kinds.memoryTypes[i].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) != 0 ? 1U << i : 0;
  const auto kind = static_cast<std::uint32_t>(std::countr_zero(needs.memoryTypeBits & local));
  VkDeviceMemory memory =
      handles_.create(gpu.device, vkAllocateMemory, vkFreeMemory,
                      {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, kind});
  check(vkBindImageMemory(gpu.device, target.image, memory, 0), "make an image");
  target.view = create_view(gpu, handles_, target.image, format);
}

Swapchain::Swapchain(const Gpu& gpu, VkFormat format)
    : gpu_(gpu),
      format_(format),
      modes_(enumerate<VkPresentModeKHR>(vkGetPhysicalDeviceSurfacePresentModesKHR, gpu.physical,
                                         gpu.surface)) {}

bool Swapchain::offers(PresentMode mode) const { return std::ranges::count(modes_, to_vulkan(mode)) > 0; }

bool Swapchain::rebuild(VkExtent2D window, PresentMode mode) {
  VkSurfaceCapabilitiesKHR limits{};
  check(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(gpu_.physical, gpu_.surface, &limits),
        "ask about the window");
  const VkExtent2D size{
      std::clamp(window.width, limits.minImageExtent.width, limits.maxImageExtent.width),
      std::clamp(window.height, limits.minImageExtent.height, limits.maxImageExtent.height)};
  if (size.width == 0 || size.height == 0) return false;
  check(vkQueueWaitIdle(gpu_.queue), "finish a frame");
  // Each extra image adds a frame of latency, except in mailbox mode.
  const std::uint32_t count = limits.minImageCount + (mode == PresentMode::mailbox ? 1 : 0);
  auto handles = std::make_unique<Handles>();
  chain_ = handles->create(
      gpu_.device, vkCreateSwapchainKHR, vkDestroySwapchainKHR,
      {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
       .surface = gpu_.surface,
       .minImageCount = limits.maxImageCount > 0 ? std::min(count, limits.maxImageCount) : count,
       .imageFormat = format_,
       .imageColorSpace = VK_COLOR_SPACE_SRGB_NONLINEAR_KHR,
       .imageExtent = size,
       .imageArrayLayers = 1,
       .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
       .preTransform = limits.currentTransform,
       .compositeAlpha = static_cast<VkCompositeAlphaFlagBitsKHR>(lowest_bit(limits.supportedCompositeAlpha)),
       .presentMode = to_vulkan(mode),
       .clipped = VK_TRUE,
       .oldSwapchain = chain_});
  handles_ = std::move(handles);
  const auto semaphore = [&] {
    return handles_->create(gpu_.device, vkCreateSemaphore, vkDestroySemaphore,
                            {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO});
  };
  // One semaphore serves all images, since the host waits for each frame before it acquires the next.
  VkSemaphore acquired = semaphore();
  targets_.clear();
  for (VkImage image : enumerate<VkImage>(vkGetSwapchainImagesKHR, gpu_.device, chain_))
    targets_.push_back({image, create_view(gpu_, *handles_, image, format_), size, acquired, semaphore()});
  window_ = window;
  mode_ = mode;
  return true;
}

const Target* Swapchain::acquire(VkExtent2D window, PresentMode mode) {
  is_stale_ = is_stale_ || window.width != window_.width || window.height != window_.height || mode != mode_;
  if (is_stale_ && !rebuild(window, mode)) return nullptr;
  // A hidden window may never give an image back, and its events must still be read.
  constexpr std::uint64_t timeout_ns = 200'000'000;
  const VkResult result =
      vkAcquireNextImageKHR(gpu_.device, chain_, timeout_ns, targets_[0].acquired, VK_NULL_HANDLE, &current_);
  is_stale_ = result == VK_ERROR_OUT_OF_DATE_KHR || result == VK_SUBOPTIMAL_KHR;
  if (result == VK_ERROR_OUT_OF_DATE_KHR || result == VK_TIMEOUT || result == VK_NOT_READY) return nullptr;
  check(result, "take the window's next image");
  return &targets_[current_];
}

void Swapchain::present() {
  const VkPresentInfoKHR info{
      VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, nullptr, 1, &targets_[current_].drawn, 1, &chain_, &current_};
  const VkResult result = vkQueuePresentKHR(gpu_.queue, &info);
  is_stale_ = is_stale_ || result != VK_SUCCESS;
  if (result != VK_ERROR_OUT_OF_DATE_KHR) check(result, "show a frame");
}

}  // namespace pixmoor::window
