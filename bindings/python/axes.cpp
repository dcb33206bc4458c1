#include "axes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "base/fail.h"
#include "base/integer_math.h"

namespace pixmoor::python {
namespace {

std::int64_t product(const Sizes& sizes, int begin, int end) {
  // The product is clamped to avoid overflow. The limit is large enough to be rejected later as too big.
  constexpr std::int64_t most = std::int64_t{1} << 32;
  return std::accumulate(sizes.begin() + begin, sizes.begin() + end, std::int64_t{1},
                         [&](std::int64_t total, int size) { return std::min(total * size, most); });
}

/// Returns how many leading axes form the rows, and whether the last axis holds the channels. Returns nothing
/// if the axes do not fit `form`.
std::optional<std::pair<int, bool>> roles_of(const Axes& axes, Form form) {
  const int count = axes.count;
  const bool can_be_channels = count > 2 && axes.sizes[count - 1] > 0 && axes.sizes[count - 1] <= 4;
  if (form == Form::pictures && count == 4 && can_be_channels) return {{2, true}};
  switch (form) {
    case Form::row:
      if (count == 2 && axes.sizes[0] > 1) return {{0, true}};
      [[fallthrough]];
    case Form::image:
    case Form::pictures:
      if (count == 4 || (count == 3 && !can_be_channels)) return {};
      return {{count > 1 ? 1 : 0, count == 3}};
    case Form::elements:
      return {{std::max(count - (can_be_channels ? 2 : 1), 0), can_be_channels}};
    case Form::planes:
      if (count < 2) return {};
      return {{count - 1, false}};
    case Form::volume:
      if (count < 3) return {};
      return {{2, count == 4}};
    case Form::matrix:
      return {{count > 1 ? 1 : 0, false}};
    default:
      return {{0, false}};
  }
}

const char* expected(Form form) {
  if (form == Form::planes) return "(planes, rows, columns), or a batch of those";
  if (form == Form::volume) return "(slices, rows, columns), with any channels last";
  if (form == Form::pictures)
    return "(rows, columns), (rows, columns, channels) or (pictures, rows, columns, channels), with up to 4 "
           "channels";
  return "(rows, columns), or (rows, columns, channels) with up to 4 channels";
}

}  // namespace

Axes Axes::of(std::initializer_list<int> sizes) {
  Axes axes{static_cast<int>(sizes.size())};
  std::ranges::copy(sizes, axes.sizes.begin());
  return axes;
}

Axes Axes::of_image(const Shape& shape) {
  return {shape.channels > 1 ? 3 : 2, {shape.height, shape.width, shape.channels, 1}};
}

Axes Axes::of_stack(const Shape& shape, int slices) {
  return {shape.channels > 1 ? 4 : 3,
          {slices, slices > 0 ? shape.height / slices : 0, shape.width, shape.channels}};
}

Axes Axes::of_row(const Shape& shape) {
  return {shape.channels > 1 ? 2 : 1, {shape.width, shape.channels, 1, 1}};
}

std::int64_t Axes::elements() const { return product(sizes, 0, count); }

Axes Axes::squeezed() const {
  Axes axes;
  for (const int size : sizes) {
    if (size != 1) axes.sizes[axes.count++] = size;
  }
  return axes;
}

std::string Axes::text() const {
  return fmt::format("({}{})", fmt::join(std::span(sizes).first(count), ", "), count == 1 ? "," : "");
}

AxisMapping::AxisMapping(const Axes& axes, Form form, ElementType type, const char* name) {
  const auto roles = roles_of(axes, form);
  if (!roles) fail<InputError>("{} has the shape {}; expected {}", name, axes.text(), expected(form));
  row_axes = roles->first;
  const int columns_end = axes.count - (roles->second ? 1 : 0);
  shape = {checked_count(product(axes.sizes, row_axes, columns_end), name),
           checked_count(product(axes.sizes, 0, row_axes), name), roles->second ? axes.sizes[columns_end] : 1,
           type};
}

std::optional<std::size_t> AxisMapping::pitch(const Axes& axes, const Steps& steps) const {
  auto pitch = static_cast<std::int64_t>(shape.row_bytes());
  if (shape.empty()) return pitch;
  auto wanted = static_cast<std::int64_t>(element_bytes(shape.type));
  bool has_rows = false;
  for (int axis = axes.count - 1; axis >= 0; --axis) {
    if (axes.sizes[axis] == 1) continue;  // The stride of an axis of length 1 is never used.
    if (axis < row_axes && !std::exchange(has_rows, true) && steps[axis] > pitch)
      wanted = pitch = steps[axis];
    if (steps[axis] != wanted) return {};
    wanted *= axes.sizes[axis];
  }
  return pitch % element_bytes(shape.type) == 0 ? std::optional<std::size_t>(pitch) : std::nullopt;
}

Steps steps_of(const Axes& axes, const Shape& shape, std::size_t pitch) {
  Steps steps{};
  auto step = static_cast<std::int64_t>(element_bytes(shape.type));
  bool has_rows = false;
  for (int axis = axes.count - 1; axis >= 0; --axis) {
    const bool ends_row = static_cast<std::size_t>(step) == shape.row_bytes() && axes.sizes[axis] > 1;
    if (ends_row && !std::exchange(has_rows, true)) step = static_cast<std::int64_t>(pitch);
    steps[axis] = step;
    step *= axes.sizes[axis];
  }
  return steps;
}

}  // namespace pixmoor::python
