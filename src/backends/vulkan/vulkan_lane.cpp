#include "backends/vulkan/vulkan_lane.h"

#include <utility>

#include "base/process_exit.h"

namespace pixmoor::backend::vulkan {
namespace {

// Commands are batched because a submission is expensive. If the lane is idle, a smaller batch is submitted,
// so that the device does not wait while the host records a long sequence.
constexpr int commands_per_submission = 96;
constexpr int commands_when_idle = 10;

}  // namespace

Lane::Lane(const std::shared_ptr<Gpu>& gpu, const HardwareQueue& hardware)
    : queue(hardware),
      gpu_(gpu),
      semaphore_(std::make_shared<Semaphore>(gpu)),
      submitted_(semaphore_->value()),
      pool_(create_command_pool(*gpu, cleanup_, hardware.family)) {}

Lane::~Lane() {
  if (!failure_.empty()) runtime::unless_exiting([&] { semaphore_->wait(submitted_); });
}

CommandWriter& Lane::writer() {
  throw_if_failed();
  const int count = writer_ ? writer_->command_count() : 0;
  if (count >= commands_per_submission || (count == commands_when_idle && semaphore_->value() == submitted_))
    submit(nullptr);
  if (writer_) return *writer_;
  VkCommandBuffer commands = VK_NULL_HANDLE;
  if (!in_flight_.empty() && in_flight_.front().done_at <= semaphore_->value()) {
    commands = in_flight_.front().commands;
    in_flight_.pop_front();
  } else {
    commands = allocate_commands(*gpu_, pool_, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
  }
  return writer_.emplace(*gpu_, commands, queue.stages, false);
}

std::shared_ptr<VulkanMarker> Lane::mark(const VulkanMarker* also) {
  throw_if_failed();
  if (!writer_ && (!waits_.empty() || also != nullptr)) writer();
  if (writer_) submit(also);
  return std::make_shared<VulkanMarker>(semaphore_, submitted_);
}

void Lane::wait_for(std::shared_ptr<VulkanMarker> marker) {
  // A semaphore wait holds back a whole submission, so the commands recorded before it are submitted first.
  if (writer_ && !marker->reached()) submit(nullptr);
  waits_.push_back(std::move(marker));
}

void Lane::submit(const VulkanMarker* also) try {
  VkCommandBuffer commands = writer_->end();
  writer_.reset();
  std::vector<SemaphorePoint> waits;
  for (const auto& marker : waits_) waits.push_back(marker->point());
  std::vector<SemaphorePoint> signals;
  if (also != nullptr) signals.push_back(also->point());
  signals.push_back(semaphore_->at(submitted_ + 1));
  gpu_->submit(queue.handle, commands, waits, signals);
  in_flight_.push_back({commands, ++submitted_, std::exchange(waits_, {})});
} catch (const Error& error) {
  writer_.reset();
  failure_ = error.what();
  throw_if_failed();
}

void Lane::throw_if_failed() const {
  if (!failure_.empty()) fail<DeviceError>("{}; the stream cannot be used again", failure_);
}

}  // namespace pixmoor::backend::vulkan
