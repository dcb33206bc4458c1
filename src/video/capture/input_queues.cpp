#include "video/capture/input_queues.h"

#include <utility>

#include "base/checkpoint.h"
#include "base/fail.h"
#include "runtime/memory/packed_arrays.h"
#include "runtime/memory/ring_reuse.h"
#include "video/calibration/rig.h"

namespace pixmoor {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr double checkpoint_interval = 0.1;
constexpr double no_frame = std::numeric_limits<double>::quiet_NaN();

double now() { return Seconds(Clock::now().time_since_epoch()).count(); }
Clock::time_point on_clock(double seconds) {
  return Clock::time_point(std::chrono::ceil<Clock::duration>(Seconds(seconds)));
}

void checkpoint_unlocked(std::unique_lock<std::mutex>& lock) {
  lock.unlock();
  checkpoint();
  lock.lock();
}

std::vector<VideoInput> checked(std::vector<VideoInput> inputs, const VideoOptions& options) {
  constexpr int longest_queue = 1024;
  require_input_count(inputs.size());
  if (options.queue_length < 1 || options.queue_length > longest_queue)
    fail<InputError>("queue_length is {}; expected 1 to {}", options.queue_length, longest_queue);
  if (!(options.tolerance >= 0 && std::isfinite(options.tolerance)))
    fail<InputError>("the tolerance is {}; expected 0 or more", options.tolerance);
  for (int i = 0; i < std::ssize(inputs); ++i) {
    const VideoInput& input = inputs[i];
    const std::string name = camera_name(i, input.name);
    require_format(input.format, name);
    if (input.format.plane(0).empty()) fail<InputError>("{} has no pixels", name);
    require_mask(input.mask, name);
    if (!(input.frame_rate > 0 && input.stall_timeout >= 0 &&
          std::isfinite(input.frame_rate + input.offset + input.stall_timeout)))
      fail<InputError>("{}: its frame rate, offset or stall timeout is not valid", name);
  }
  return inputs;
}

}  // namespace

InputQueues::InputQueues(const Device& device, std::vector<VideoInput> inputs, const VideoOptions& options)
    : inputs_(checked(std::move(inputs), options)),
      on_camera_(options.on_camera),
      shown_times_(inputs_.size(), no_frame),
      announced_(inputs_.size(), CameraState::running),
      synchroniser_(inputs_, options.tolerance, options.queue_length) {
  for (const VideoInput& input : inputs_) {
    Ring& ring = rings_.emplace_back(Ring{Stream(device)});
    const Shape shape = packed_shape(input.format);
    for (int i = 0; i < synchroniser_.slots(); ++i)
      ring.slots.push_back({DeviceArray(ring.stream, shape),
                            is_cpu(ring.stream) ? DeviceArray() : DeviceArray::mapped(device, shape)});
  }
}

void InputQueues::require_camera(int camera) const {
  if (camera < 0 || camera >= std::ssize(inputs_))
    fail<InputError>("there is no camera of index {} among {}", camera, inputs_.size());
}

template <class Plane>
bool InputQueues::enqueue(int camera, const BasicFrame<Plane>& frame,
                          const std::function<void(Stream&, Slot&)>& fill) {
  require_camera(camera);
  Ring& ring = rings_[camera];
  const VideoInput& input = inputs_[camera];
  if (frame.format != input.format) {
    fail<InputError>("a frame of {} is {}, or differs in colours, aspect or mirroring; expected {}",
                     camera_name(camera, input.name), describe(frame.format), describe(input.format));
  }
  require_frame(frame, "the frame");
  if (!(frame.time > ring.last_time && std::isfinite(frame.time)))
    fail<InputError>("the times of {} must rise, but {} follows {}", camera_name(camera, input.name),
                     frame.time, ring.last_time);

  std::optional<int> slot;
  std::unique_lock lock(mutex_);
  const auto can_go_on = [&] {
    return synchroniser_.has_ended(camera) || (slot = synchroniser_.acquire(camera));
  };
  while (!has_room_.wait_for(lock, Seconds(checkpoint_interval), can_go_on)) checkpoint_unlocked(lock);
  if (!slot) return false;
  lock.unlock();
  const double arrival = now();
  try {
    fill(ring.stream, ring.slots[*slot]);
  } catch (const std::exception&) {
    lock.lock();
    synchroniser_.release(camera, *slot);
    throw;
  }
  ring.last_time = frame.time;
  lock.lock();
  synchroniser_.add(camera, {*slot, frame.time, arrival});
  lock.unlock();
  has_frames_.notify_one();
  return true;
}

bool InputQueues::push(int camera, const Frame& frame) {
  return enqueue(camera, frame, [&](Stream& stream, Slot& slot) {
    copy_frame(stream, frame, frame_over(slot.bytes, frame.format));
    stream.record();
  });
}

bool InputQueues::push(int camera, const HostFrame& frame) {
  return enqueue(camera, frame, [&](Stream& stream, Slot& slot) {
    if (!slot.uploaded.reached()) slot.uploaded.synchronize();
    const HostFrame pinned = frame_over(
        slot.pinned.shape().empty() ? slot.bytes.host_view() : slot.pinned.host_view(), frame.format);
    for (int i = 0; i < 3 && !pinned.planes[i].shape().empty(); ++i)
      copy_pixels(frame.planes[i], pinned.planes[i]);
    if (is_cpu(stream)) return;
    copy(stream, slot.pinned, slot.bytes);
    slot.uploaded = stream.record();
  });
}

void InputQueues::end(int camera) {
  require_camera(camera);
  const std::scoped_lock lock(mutex_);
  synchroniser_.end(camera);
  has_frames_.notify_all();
  has_room_.notify_all();
}

void InputQueues::close() {
  for (int i = 0; i < std::ssize(inputs_); ++i) end(i);
}

bool InputQueues::ready() {
  const std::scoped_lock lock(mutex_);
  const double time = now();
  return synchroniser_.due(time) <= time;
}

void InputQueues::announce(const std::vector<CameraState>& states) {
  for (int i = 0; i < std::ssize(states); ++i) {
    if (std::exchange(announced_[i], states[i]) != states[i] && on_camera_) on_camera_(i, states[i]);
  }
}

std::optional<FrameGroup> InputQueues::wait_for_group(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  while (true) {
    const double time = now();
    const double due = synchroniser_.due(time);
    if (due <= time) return synchroniser_.take(time);
    // A stall is reported at once. A camera's end is reported only with the first panorama that lacks it.
    std::vector<CameraState> states = announced_;
    for (int i = 0; i < std::ssize(states); ++i)
      states[i] = synchroniser_.state(i) == CameraState::stalled ? CameraState::stalled : states[i];
    if (states != announced_) {
      lock.unlock();
      announce(states);
      lock.lock();
    } else if (synchroniser_.is_finished() || Clock::now() > deadline) {
      return std::nullopt;
    } else {
      has_frames_.wait_until(lock, on_clock(std::min(due, time + checkpoint_interval)));
      checkpoint_unlocked(lock);
    }
  }
}

std::optional<SyncedFrames> InputQueues::pull(Stream& stream, const FrameSet& target,
                                              Clock::time_point deadline) {
  mark_last_use(stream, last_pulled_);
  last_pulled_.clear();
  const std::optional<FrameGroup> group = wait_for_group(deadline);
  if (!group) return std::nullopt;
  // Enqueuing all the waits before the first copy lets Vulkan use a single submission.
  for (int i = 0; i < target.size(); ++i) {
    if (group->frames[i])
      last_pulled_.emplace_back(rings_[i].slots[group->frames[i]->slot].bytes).hand_to(stream, Usage::read);
  }
  auto next = last_pulled_.begin();
  for (int i = 0; i < target.size(); ++i) {
    if (const std::optional<QueuedFrame>& frame = group->frames[i]) {
      copy(stream, *next++, target.bytes_of(i));
      shown_times_[i] = frame->stamp;
    }
    if (group->states[i] != CameraState::running) shown_times_[i] = no_frame;
  }
  {
    const std::scoped_lock lock(mutex_);
    for (int i = 0; i < target.size(); ++i) {
      if (group->frames[i]) synchroniser_.release(i, group->frames[i]->slot);
    }
  }
  has_room_.notify_all();
  announce(group->states);
  return SyncedFrames{group->time, on_clock(group->arrival), shown_times_,
                      std::ranges::count(group->states, CameraState::ended) > 0};
}

std::uint64_t InputQueues::dropped() const {
  const std::scoped_lock lock(mutex_);
  return synchroniser_.dropped();
}

}  // namespace pixmoor
