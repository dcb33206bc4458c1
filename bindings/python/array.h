#pragma once

#include "axes.h"
#include "queue.h"

namespace pixmoor::python {

/// The C++ object behind Python's `DeviceArray`: the pixels, their device, and the shape that Python sees.
struct Array {
  /// Gives the array the axes of an image: (rows, columns[, channels]).
  Array(const DeviceArray& given, Device owner)
      : Array(given, std::move(owner), Axes::of_image(given.shape())) {}
  Array(DeviceArray given, Device owner, const Axes& seen_as)
      : pixels(std::move(given)), device(std::move(owner)), axes(seen_as) {}

  Steps steps() const { return view_steps ? *view_steps : steps_of(axes, pixels.shape(), pixels.pitch()); }
  /// The bytes from the start of `pixels` to the first element, which only negative steps make more than 0.
  std::int64_t first_offset() const { return reach_of(axes.sizes, steps(), 1).before; }
  /// Returns all the memory that the array spans, as one row that begins at its lowest address.
  DeviceArray span() const;
  bool is_read_only() const;

  DeviceArray pixels;
  Device device;  ///< Stored separately, because an empty DeviceArray belongs to no device.
  Axes axes;
  /// Set for a slice whose elements do not form evenly spaced, packed rows. `pixels` is then its span().
  std::optional<Steps> view_steps;
  /// Set when another library reads `__cuda_array_interface__`. It keeps the pool from reusing the memory
  /// until that library's work has ended.
  std::shared_ptr<void> export_owner;
};

/// Returns a copy with packed rows on `device`. A copy between two devices passes through host memory.
Array copied_to(const Array& array, const Device& device);

/// Returns the array itself, unless it has `view_steps`. Then it enqueues a copy with packed rows.
Array gathered(Stream& stream, const Array& array);

/// With `view_steps`, the image is the span of a slice.
nb::object to_numpy(const Image& image, const Axes& axes, const std::optional<Steps>& view_steps = {});
nb::tuple to_tuple(const Axes& axes);

/// Adds the protocols through which other libraries import an array: DLPack, CUDA's and NumPy's.
void bind_exports(nb::class_<Array>& array);

/// Adds NumPy's basic indexing, which gives views.
void bind_slicing(nb::class_<Array>& array);

}  // namespace pixmoor::python
