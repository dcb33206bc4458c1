#include "operand.h"

#include "base/fail.h"
#include "base/integer_math.h"
#include "runtime/state.h"

namespace pixmoor::python {

using dlpack::Place;

void Operand::inspect() {
  if (!is_given()) return;
  if (nb::isinstance<Array>(object_)) {
    own_ = &nb::cast<const Array&>(object_);
    axis_mapping_.emplace(own_->axes, form_, own_->pixels.shape().type, name_);
    return;
  }
  tensor_.emplace(object_, name_);
  if (tensor_->is_pending) return;
  axes_ = tensor_->axes;
  axis_mapping_.emplace(axes_, form_, tensor_->type, name_);
}

std::optional<Device> Operand::owning_device() const {
  if (own_ != nullptr) return own_->device;
  if (tensor_ && tensor_->place == Place::cuda) return cuda_device(tensor_->ordinal);
  return {};
}

void Operand::prepare(const Queue& queue) {
  const DeviceInfo& info = queue.device().info();
  if (own_ != nullptr && own_->device != queue.device()) {
    fail<InputError>("{} is on {}, and the call runs on {}; move it with .to()", name_,
                     own_->device.info().id, info.id);
  }
  if (own_ != nullptr && is_written_) require_target(own_->pixels, own_->pixels.shape(), name_);
  if (!tensor_) return;
  const bool is_cuda = tensor_->place == Place::cuda;
  const bool is_other_card =
      is_cuda && tensor_->ordinal >= 0 && tensor_->ordinal != ordinal_of(queue.device());
  if (!is_on_host() && (info.api != (is_cuda ? Api::cuda : Api::opencl) || is_other_card)) {
    fail<InputError>("{} is on {}:{}, and the call runs on {}", name_, is_cuda ? "cuda" : "opencl",
                     std::max(tensor_->ordinal, 0), info.id);
  }
  if (tensor_->is_pending) {
    tensor_->request(object_, name_, queue.cuda);
    axes_ = tensor_->axes;
    axis_mapping_.emplace(axes_, form_, tensor_->type, name_);
  }
  if (!is_written_) return;
  if (tensor_->is_read_only) fail<InputError>("{} is read-only", name_);
  if (tensor_->is_double || tensor_->is_bool)
    fail<InputError>("{} is of {}, which no operator gives", name_, tensor_->is_bool ? "bool" : "float64");
  for (int axis = 0; axis < axes_.count && axes_.elements() > 0; ++axis) {
    if (tensor_->steps[axis] == 0 && axes_.sizes[axis] > 1)
      fail<InputError>("{} is broadcast, so its elements share memory", name_);
  }
}

CUstream_st* Operand::producer() const {
  if (!tensor_ || tensor_->place != Place::cuda) return nullptr;
  // If an output array's library does not report its stream, assume that it uses the default stream.
  return tensor_->producer == nullptr && is_written_ ? cuda_stream_at(0) : tensor_->producer;
}

std::pair<std::uintptr_t, std::uintptr_t> Operand::extent() const {
  if (tensor_) {
    const Reach reach = reach_of(axes_.sizes, tensor_->steps, tensor_->element_size());
    const std::uintptr_t begin = address_of(tensor_->data) + tensor_->offset - reach.before;
    return {begin, begin + reach.bytes};
  }
  const DeviceBytes bytes = own_ != nullptr ? bytes_of(own_->pixels) : DeviceBytes();
  if (!bytes.block || bytes.block->range.memory == nullptr) return {};
  const backend::Range range = runtime::locate(bytes);
  const std::uintptr_t base =
      range.memory->host != nullptr ? address_of(range.memory->host) : range.memory->address;
  if (base == 0) return {};
  return {base + range.offset, base + range.offset + range.bytes};
}

void Operand::copy_if_overlapping(const Operand& written) {
  if (is_own() && written.is_own() && bytes_of(own_->pixels).block == bytes_of(written.own_->pixels).block) {
    is_copy_ |= overlap(own_->pixels, written.own_->pixels);
    return;
  }
  const auto [begin, end] = extent();
  const auto [other_begin, other_end] = written.extent();
  is_copy_ |= begin < other_end && other_begin < end;
}

void Operand::require_axes(const Axes& expected) const {
  if (axis_mapping_ && axes().squeezed() != expected.squeezed())
    fail<InputError>("{} has the shape {}; expected {}", name_, axes().text(), expected.text());
}

void Operand::set_form(Form form) { axis_mapping_.emplace(axes(), form, axis_mapping_->shape.type, name_); }

std::optional<std::size_t> Operand::viewable_pitch() const {
  const bool is_aligned = (address_of(tensor_->data) + tensor_->offset) % tensor_->element_size() == 0;
  return is_aligned && !tensor_->is_double ? axis_mapping_->pitch(axes_, tensor_->steps) : std::nullopt;
}

DeviceArray Operand::view_of(Stream& stream, std::int64_t offset, const Shape& shape, std::size_t pitch) {
  const Device& device = stream.device();
  DeviceArray array;
  if (is_on_host()) {
    // view() is avoided, because it could return an existing, writable block for the same memory.
    const Image image = Image::wrap(first() + offset, shape, pitch, tensor_->owner);
    array = runtime::Access::array(runtime::view_host(device, image, true), shape, pitch);
  } else {
    const NativeBuffer buffer = tensor_->place == Place::cuda
                                    ? NativeBuffer(CudaPointer{first() + offset})
                                    : OpenClBuffer{static_cast<_cl_mem*>(tensor_->data),
                                                   static_cast<std::size_t>(tensor_->offset + offset)};
    array = view(device, buffer, shape, pitch, tensor_->owner);
    array.hand_to(stream);  // This makes other streams wait for the producer too.
    view_ = bytes_of(array).block;
  }
  bytes_of(array).block->read_only = tensor_->is_read_only;
  return array;
}

StridedCopy Operand::strided_copy(bool inwards) const {
  const ElementType type = axis_mapping_->shape.type;
  const Steps packed = packed_steps(axes().sizes, element_bytes(type));
  const Steps given = own_ != nullptr ? own_->steps() : tensor_->steps;
  return {axes().sizes, inwards ? given : packed, inwards ? packed : given, type,
          own_ == nullptr && tensor_->is_double};
}

Image Operand::on_host(bool must_be_writable) const {
  const Shape& shape = axis_mapping_->shape;
  if (shape.empty()) return Image(shape);
  if (const auto pitch = viewable_pitch(); pitch && !(must_be_writable && tensor_->is_read_only))
    return Image::wrap(first(), shape, *pitch, tensor_->owner);
  Image packed(shape);
  copy_strided_cpu(first(), packed.row<std::byte>(0), strided_copy(true));
  return packed;
}

DeviceArray Operand::pinned(const Device& device) const {
  if (!viewable_pitch() || tensor_->is_read_only)
    fail<InputError>("{} must be writable, with packed rows, to be viewed", name_);
  return view(device, on_host());
}

void Operand::transfer(Stream& stream, bool inwards) {
  const Shape& shape = axis_mapping_->shape;
  const auto word = static_cast<std::int64_t>(element_bytes(shape.type));
  if (own_ != nullptr) {
    const DeviceArray whole = own_->span();
    copy_strided(stream, inwards ? whole : *array_, inwards ? *array_ : whole, strided_copy(inwards));
  } else if (!is_on_host()) {
    if (std::ranges::any_of(tensor_->steps, [&](std::int64_t step) { return step % word != 0; }))
      fail<InputError>("{} has strides that are not whole elements", name_);
    const Reach reach = reach_of(axes_.sizes, tensor_->steps, tensor_->element_size());
    const DeviceArray theirs =
        view_of(stream, -reach.before, {checked_count(reach.bytes / word, name_), 1, 1, shape.type}, 0);
    copy_strided(stream, inwards ? theirs : *array_, inwards ? *array_ : theirs, strided_copy(inwards));
  } else if (is_cpu(stream)) {
    auto* ours = on_cpu(stream, *array_).row<std::byte>(0);
    copy_strided_cpu(inwards ? first() : ours, inwards ? ours : first(), strided_copy(inwards));
  } else if (inwards) {
    upload(stream, on_host(), *array_);
  } else if (viewable_pitch()) {
    download(stream, *array_, on_host());
    stream.synchronize();
  } else {
    copy_strided_cpu(to_host(stream, *array_).row<std::byte>(0), first(), strided_copy(false));
  }
}

const DeviceArray& Operand::on(Stream& stream) {
  if (array_) return *array_;
  if (!axis_mapping_) return array_.emplace();
  const Shape& shape = axis_mapping_->shape;
  if (own_ != nullptr) {
    const bool is_as_stored = own_->pixels.shape() == shape && !own_->view_steps;
    if (const auto pitch =
            is_as_stored ? own_->pixels.pitch() : axis_mapping_->pitch(own_->axes, own_->steps())) {
      const DeviceArray pixels = runtime::Access::array(bytes_of(own_->pixels), shape, *pitch);
      return array_.emplace(is_copy_ ? copy(stream, pixels) : pixels);
    }
  } else if (shape.empty()) {
    return array_.emplace(stream, shape);
  } else if (const auto pitch = viewable_pitch(); pitch && !is_copy_ && (!is_on_host() || is_cpu(stream))) {
    // A host array is viewed only by the CPU back end, since pinning it for a GPU is slower than an upload.
    return array_.emplace(view_of(stream, 0, shape, *pitch));
  }
  is_copy_ = true;
  array_.emplace(stream, shape);
  if (!is_written_) transfer(stream, true);
  return *array_;
}

const DeviceArray& Operand::edited_on(Stream& stream) {
  const DeviceArray& array = on(stream);
  if (is_copy_) transfer(stream, true);
  return array;
}

void Operand::copy_back(Stream& stream) {
  if (is_copy_ && is_written_ && array_) transfer(stream, false);
}

void Operand::release(const Stream& stream) {
  array_.reset();
  // The producer's stream waits for this work, so the memory can be returned to its library without waiting
  // on the host. Clearing the recorded accesses skips that wait.
  if (view_.use_count() == 1 && tensor_->producer != nullptr) {
    const runtime::LockedAccessors locked = view_->locked();
    if (locked.accessors.only(runtime::Access::state(stream).timeline.get())) locked.accessors = {};
  }
  view_.reset();
  tensor_.reset();
}

}  // namespace pixmoor::python
