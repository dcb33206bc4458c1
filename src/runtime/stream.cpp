#include "pixmoor/device.h"
#include "runtime/fail.h"
#include "runtime/guard_registry.h"
#include "runtime/state.h"

namespace pixmoor {
namespace runtime {

StreamState::StreamState(const Device& owner)
    : device(owner),
      device_state(Access::state(owner)),
      timeline(std::make_shared<Timeline>(device_state.context->create_queue())),
      staging(*device_state.context, *timeline, device_state.host_waits) {}

StreamState::~StreamState() { timeline->close(); }

backend::Range StreamState::use(const DeviceBytes& bytes, bool writes) const {
  if (!bytes.block) return {};
  Block& block = *bytes.block;
  if (block.device != device) {
    fail<InputError>("an array of one Device ({}) was given to a stream of another ({})",
                     block.device.info().id, device.info().id);
  }
  const std::scoped_lock lock(block.mutex);
  block.allocation.users.admit(timeline, writes);
  return {block.allocation.range.memory, block.allocation.range.offset + bytes.offset, bytes.size};
}

}  // namespace runtime

bool Event::reached() const { return !state_ || state_->marker->reached(); }

void Event::synchronize() const {
  if (!state_) return;
  ++runtime::Access::state(state_->device).host_waits;
  state_->marker->wait();
}

Stream::Stream(const Device& device) : state_(std::make_shared<runtime::StreamState>(device)) {}

const Device& Stream::device() const { return state_->device; }

Event Stream::record() {
  Event event;
  event.state_ =
      std::make_shared<runtime::EventState>(runtime::EventState{device(), state_->timeline->mark()});
  return event;
}

void Stream::wait(const Event& event) {
  if (!event.state_) return;
  if (event.state_->device != device()) {
    fail<InputError>("an event of one Device ({}) was given to a stream of another ({})",
                     event.state_->device.info().id, device().info().id);
  }
  state_->timeline->enqueue([&](backend::Queue& queue) { queue.wait_for(event.state_->marker); });
}

void Stream::synchronize() {
  ++state_->device_state.host_waits;
  state_->staging.finish();
  state_->textures_in_use.clear();
  runtime::throw_on_faults(state_->device_state.guard, false);
}

}  // namespace pixmoor
