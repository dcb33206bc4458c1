// An array argument from any library. It is viewed or copied on the call's device, and copied back if
// written.
#pragma once

#include "array.h"
#include "tensor.h"

namespace pixmoor::python {

class Operand {
 public:
  Operand() = default;
  Operand(nb::handle given, Form form, const char* name, bool is_written = false)
      : object_(given), form_(form), name_(name), is_written_(is_written) {}

  bool is_given() const { return object_.is_valid() && !object_.is_none(); }
  nb::handle object() const { return object_; }
  bool is_own() const { return own_ != nullptr; }
  bool is_written() const { return is_written_; }
  void set_name(const char* name) { name_ = name; }

  // Call these in this order, with the GIL held.
  void inspect();
  /// Returns the array's device, or nothing for a host array, which any device can take.
  std::optional<Device> owning_device() const;
  void prepare(const Queue& queue);

  // The following are called afterwards, without the GIL.
  bool is_on_host() const { return tensor_ && tensor_->is_on_host(); }
  /// Returns the array on the stream's device: a view if possible, and otherwise a copy. None gives an empty
  /// array.
  const DeviceArray& on(Stream& stream);
  /// As on(), for an output that is also read, so that a copy starts with the array's contents.
  const DeviceArray& edited_on(Stream& stream);
  /// Returns a host array as an Image: a view if possible, and otherwise a copy.
  Image on_host(bool must_be_writable = false) const;
  /// Returns a zero-copy view of a host array for `device`, pinning the memory if the device needs that.
  DeviceArray pinned(const Device& device) const;
  /// If an output was written to a temporary copy, copies the result back to the caller's array.
  void copy_back(Stream& stream);
  /// Drops the references to the array. Call it only after the producer's stream waits for `stream`.
  void release(const Stream& stream);

  const Axes& axes() const { return own_ != nullptr ? own_->axes : axes_; }
  /// For Form::pictures: true if the array has an axis of pictures, even of one or none.
  bool is_batch() const { return axes().count == 4; }
  /// For Form::pictures: how many pictures lie one below another in the array that on() returns.
  int picture_count() const { return is_batch() ? axes().sizes[0] : 1; }
  /// Returns the stream of the library that owns the array, or null if there is none to synchronise with.
  CUstream_st* producer() const;
  /// True if `on` gave a copy.
  bool is_copy() const { return is_copy_; }
  /// Makes this input be read from a copy if it may overlap the output `written`.
  void copy_if_overlapping(const Operand& written);
  /// Reinterprets the axes as `form`, when that depends on other arguments. Call it before on().
  void set_form(Form form);
  /// Throws InputError unless the array has the expected axes. Axes of length 1 are ignored.
  void require_axes(const Axes& expected) const;

 private:
  /// Returns the range of addresses that the array spans, or an empty range if that is unknown.
  std::pair<std::uintptr_t, std::uintptr_t> extent() const;
  std::optional<std::size_t> viewable_pitch() const;
  DeviceArray view_of(Stream& stream, std::int64_t offset, const Shape& shape, std::size_t pitch);
  /// Copies from the other library's array to the packed copy if `inwards`, and otherwise back.
  void transfer(Stream& stream, bool inwards);
  std::byte* first() const { return static_cast<std::byte*>(tensor_->data) + tensor_->offset; }
  StridedCopy strided_copy(bool inwards) const;

  nb::handle object_;
  Form form_ = Form::image;
  const char* name_ = "the array";
  bool is_written_ = false;
  const Array* own_ = nullptr;
  std::optional<Tensor> tensor_;
  Axes axes_;
  std::optional<AxisMapping> axis_mapping_;
  std::optional<DeviceArray> array_;
  std::shared_ptr<runtime::Block> view_;  // Set only for a view of GPU memory.
  bool is_copy_ = false;
};

/// An Operand as the parameter of a bound function. The type states its form and whether it is written.
template <Form Meaning, bool IsWritten = false>
struct Parameter : Operand {
  Parameter() = default;
  explicit Parameter(nb::handle given)
      : Operand(given, Meaning, IsWritten ? "out" : "the array", IsWritten) {}
};
using In = Parameter<Form::image>;
using Out = Parameter<Form::image, true>;
using Pictures = Parameter<Form::pictures>;
using PicturesOut = Parameter<Form::pictures, true>;
using Elements = Parameter<Form::elements>;
using ElementsOut = Parameter<Form::elements, true>;

template <class Operands>
std::vector<DeviceArray> all_on(Stream& stream, Operands& operands) {
  std::vector<DeviceArray> arrays;
  for (Operand& operand : operands) arrays.push_back(operand.on(stream));
  return arrays;
}

}  // namespace pixmoor::python

template <pixmoor::python::Form Meaning, bool IsWritten>
struct nanobind::detail::type_caster<pixmoor::python::Parameter<Meaning, IsWritten>> {
  using Parameter = pixmoor::python::Parameter<Meaning, IsWritten>;
  NB_TYPE_CASTER(Parameter, const_name("pixmoor.ArrayLike"))
  bool from_python(handle source, uint32_t, cleanup_list* cleanup) noexcept {
    // Keep a reference, since another thread may remove the array from its list while the GIL is released.
    if (cleanup != nullptr) cleanup->append(source.inc_ref().ptr());
    value = Parameter(source);
    return true;
  }
};
