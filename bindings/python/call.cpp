#include "call.h"

#include "base/fail.h"
#include "runtime/state.h"

namespace pixmoor::python {

Call::Call(nb::handle device, nb::handle stream) {
  if (!device.is_none()) device_ = device_from_python(device);
  if (stream.is_none()) return;
  if (!nb::isinstance<StreamHandle>(stream)) {
    foreign_stream_ = native_address(stream);
    return;
  }
  queue_ = nb::cast<const StreamHandle&>(stream).queue;
  if (device_ && *device_ != queue_->device())
    fail<InputError>("the stream is of {}, and the device is {}", queue_->device().info().id,
                     device_->info().id);
}

Call& Call::add(Operand& operand) {
  if (!operand.is_given()) return *this;
  operand.inspect();
  operands_.push_back(&operand);
  if (!device_ && !queue_) device_ = operand.owning_device();
  return *this;
}

Call& Call::prefer(const Device& device) {
  if (!device_) device_ = device;
  return *this;
}

const SharedQueue& Call::queue() {
  if (!queue_)
    queue_ = current_queue(device_ ? *device_ : foreign_stream_ ? cuda_device(-1) : current_device());
  return queue_;
}

void Call::use_dedicated_queue() { queue_ = dedicated_queue(queue()); }

void Call::prepare() {
  Queue& chosen = *queue();
  mutexes_.push_back(&chosen.mutex);
  if (foreign_stream_) others_.push_back(native_stream(chosen.device(), *foreign_stream_));
  CUstream_st* last = foreign_stream_ ? cuda_stream_at(*foreign_stream_) : nullptr;
  for (Operand* operand : operands_) {
    operand->prepare(chosen);
    CUstream_st* producer = operand->producer();
    if (producer != nullptr && producer != chosen.cuda && producer != std::exchange(last, producer))
      others_.emplace_back(producer);
  }
  for (Operand* written : operands_) {
    for (Operand* read : operands_) {
      if (written->is_written() && !read->is_written()) read->copy_if_overlapping(*written);
    }
  }
}

// Locks all the mutexes, and holds none while it blocks on one. This avoids a deadlock when the thread that
// holds the contended mutex needs another of them inside a callback.
Call::Locks::Locks(const std::vector<std::recursive_mutex*>& mutexes) {
  for (std::recursive_mutex* contended = mutexes.front(); contended != nullptr;) {
    locks_.clear();
    locks_.emplace_back(*std::exchange(contended, nullptr));
    for (std::recursive_mutex* mutex : mutexes) {
      if (contended == nullptr && !locks_.emplace_back(*mutex, std::try_to_lock)) contended = mutex;
    }
  }
}

Stream& Call::begin() {
  for (const StreamOrQueue& other : others_) queue_->stream.wait(other);
  return queue_->stream;
}

// Writes results back and makes the other libraries' streams wait for this call. Those libraries can then use
// their arrays immediately, as they can after one of their own operators.
void Call::end() {
  for (Operand* operand : operands_) operand->copy_back(queue_->stream);
  const runtime::StreamState& state = runtime::Access::state(queue_->stream);
  const auto done = others_.empty() ? nullptr : state.timeline->mark();
  for (const StreamOrQueue& other : others_)
    state.device_state.attach(*runtime::Access::foreign(other))->wait_for(done);
  for (Operand* operand : operands_) operand->release(queue_->stream);
}

Result Call::result(const DeviceArray& array) {
  Array wrapped(array, queue_->device());
  if (!operands_.empty()) {
    const Axes& like = operands_.front()->axes();
    const Shape& shape = array.shape();
    const bool is_image = like.count == 2 || (like.count == 3 && like.sizes[2] > 0 && like.sizes[2] <= 4);
    if (!is_image && AxisMapping(like, Form::elements, shape.type, "").shape == shape) wrapped.axes = like;
    if (like.count == 3 && like.sizes[2] == 1) wrapped.axes.count = 3;
  }
  return result(std::move(wrapped));
}

Result Call::result(Array array) {
  for (const Operand* operand : operands_) {
    if (!operand->is_written()) continue;
    operand->require_axes(array.axes);
    return nb::borrow(operand->object());
  }
  return nb::cast(std::move(array));
}

}  // namespace pixmoor::python
