#pragma once

#include <chrono>
#include <limits>
#include <thread>

#include "backends/vulkan/vulkan_gpu.h"

namespace pixmoor::backend::vulkan {

/// A timeline semaphore. It is either borrowed from the Gpu and returned on destruction, or owned by other
/// code.
class Semaphore : public Resource {
 public:
  explicit Semaphore(std::shared_ptr<Gpu> gpu)
      : handle(gpu->take_semaphore()), gpu_(std::move(gpu)), is_taken_(true) {}
  Semaphore(std::shared_ptr<Gpu> gpu, VkSemaphore foreign) : handle(foreign), gpu_(std::move(gpu)) {}
  ~Semaphore() override {
    if (is_taken_) gpu_->return_semaphore(handle);
  }

  std::uint64_t value() const {
    std::uint64_t value = 0;
    check(gpu_->promoted.semaphore_value(gpu_->device, handle, &value), "finish its work");
    return value;
  }

  void wait(std::uint64_t value) const {
    if (spin_until(value)) return;
    auto info = structure<VkSemaphoreWaitInfo>(VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO);
    info.semaphoreCount = 1;
    info.pSemaphores = &handle;
    info.pValues = &value;
    check(gpu_->promoted.wait_semaphores(gpu_->device, &info, std::numeric_limits<std::uint64_t>::max()),
          "finish its work");
  }

  void signal(std::uint64_t value) const {
    const VkSemaphoreSignalInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, handle, value};
    check(gpu_->promoted.signal_semaphore(gpu_->device, &info), "signal a semaphore");
  }

  SemaphorePoint at(std::uint64_t value) const { return {handle, value}; }

  VkSemaphore handle;

 private:
  // Polls for up to 2 ms, and returns true if the value is reached. The driver's wait sleeps, and waking
  // takes longer than many kernels run. A software device is not polled, since it needs the core itself.
  bool spin_until(std::uint64_t wanted) const {
    using Clock = std::chrono::steady_clock;
    if (gpu_->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) return false;
    const Clock::time_point until = Clock::now() + std::chrono::milliseconds(2);
    for (; Clock::now() < until; std::this_thread::yield()) {
      if (value() >= wanted) return true;
    }
    return false;
  }

  std::shared_ptr<Gpu> gpu_;
  bool is_taken_ = false;
};

struct VulkanMarker final : Marker {
  VulkanMarker(std::shared_ptr<Semaphore> timeline, std::uint64_t point)
      : semaphore(std::move(timeline)), value(point) {}

  bool reached() override { return semaphore->value() >= value; }
  void wait() override { semaphore->wait(value); }
  SemaphorePoint point() const { return semaphore->at(value); }

  std::shared_ptr<Semaphore> semaphore;
  std::uint64_t value;
};

}  // namespace pixmoor::backend::vulkan
