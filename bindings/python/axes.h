// Maps Python array shapes of up to four axes onto the library's rows, columns and channels. A "step" is a
// stride in bytes.
#pragma once

#include <optional>
#include <string>

#include "imgproc/strided.h"

namespace pixmoor::python {

/// What the axes of an argument mean.
enum class Form : std::uint8_t {
  image,     ///< (rows, columns[, channels]), or one row.
  pictures,  ///< As `image`, or a batch: (pictures, rows, columns, channels), one below another.
  elements,  ///< Any shape, for elementwise operators.
  row,       ///< (columns[, channels]).
  planes,    ///< ([pictures,] planes, rows, columns).
  volume,    ///< (slices, rows, columns[, channels]).
  matrix,    ///< The first axis is the rows, and the rest are flattened.
  flat,      ///< All in one row.
};

struct Axes {
  static Axes of(std::initializer_list<int> sizes);
  /// Returns (rows, columns), plus a channel axis if there are several channels.
  static Axes of_image(const Shape& shape);
  /// As of_image(), but splits the rows into `slices` slices along a new first axis.
  static Axes of_stack(const Shape& shape, int slices);
  /// As of_image(), but for an image of one row, whose row axis is dropped.
  static Axes of_row(const Shape& shape);

  std::int64_t elements() const;
  /// Returns these axes without those of length 1, as numpy.squeeze does.
  Axes squeezed() const;
  std::string text() const;
  bool operator==(const Axes&) const = default;

  int count = 0;
  Sizes sizes{1, 1, 1, 1};
};

/// The result of reshaping Python's axes into the library's rows, columns and channels.
struct AxisMapping {
  /// Throws an InputError that names the argument if the axes do not fit `form`.
  AxisMapping(const Axes& axes, Form form, ElementType type, const char* name);

  /// Returns the row pitch of an array with these strides, or nothing unless its rows are contiguous and
  /// evenly spaced.
  std::optional<std::size_t> pitch(const Axes& axes, const Steps& steps) const;

  Shape shape;
  int row_axes = 0;
};

/// Returns the strides of `axes` when they index an image of this shape and row pitch.
Steps steps_of(const Axes& axes, const Shape& shape, std::size_t pitch);

}  // namespace pixmoor::python
