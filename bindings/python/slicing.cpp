// NumPy's basic indexing of a DeviceArray: integers, slices, an ellipsis and None. The result is always a
// view.
#include <algorithm>
#include <vector>

#include "array.h"
#include "base/fail.h"
#include "base/integer_math.h"
#include "runtime/state.h"

namespace pixmoor::python {
namespace {

using Index = Annotated<nb::detail::const_name("object")>;

/// The elements that an index selects. `offset` is in bytes from the first element of the indexed array.
struct Selection {
  void add_axis(std::size_t size, std::int64_t step) {
    if (axes.count == std::ssize(axes.sizes)) throw nb::index_error("a DeviceArray has at most 4 axes");
    steps[axes.count] = step;
    axes.sizes[axes.count++] = static_cast<int>(size);
  }

  Axes axes;
  Steps steps{};
  std::int64_t offset = 0;
};

/// Returns the index with an entry for each axis, beside any None.
std::vector<nb::object> spelled_out(nb::handle index, int axis_count) {
  std::vector<nb::object> entries;
  for (const nb::handle entry :
       nb::isinstance<nb::tuple>(index) ? nb::borrow<nb::tuple>(index) : nb::make_tuple(index))
    entries.push_back(nb::borrow(entry));
  const auto is_ellipsis = [](nb::handle entry) { return entry.is(nb::ellipsis()); };
  const auto ellipses = std::ranges::count_if(entries, is_ellipsis);
  const auto named = std::ssize(entries) - ellipses - std::ranges::count_if(entries, &nb::handle::is_none);
  if (ellipses > 1) throw nb::index_error("an index has at most one ellipsis");
  if (named > axis_count)
    throw nb::index_error(fmt::format("{} indices are too many for {} axes", named, axis_count).c_str());
  auto rest = std::ranges::find_if(entries, is_ellipsis);
  if (rest != entries.end()) rest = entries.erase(rest);
  entries.insert(rest, axis_count - named, nb::slice(nb::none(), nb::none(), nb::none()));
  return entries;
}

std::int64_t position_in(nb::handle entry, int axis, int size) {
  // Arrays and booleans can have __index__ too, but NumPy gives them another meaning.
  const bool is_integer =
      PyIndex_Check(entry.ptr()) != 0 && !PyBool_Check(entry.ptr()) && !nb::hasattr(entry, "__len__");
  if (!is_integer)
    throw nb::index_error("only integers, slices, ... and None give a view; for other indices use .numpy()");
  const std::int64_t position = PyNumber_AsSsize_t(entry.ptr(), nullptr);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  if (position < -size || position >= size) {
    throw nb::index_error(
        fmt::format("index {} is outside axis {}, whose length is {}", position, axis, size).c_str());
  }
  return position < 0 ? position + size : position;
}

Selection select(const Array& array, nb::handle index) {
  const Steps steps = array.steps();
  Selection selection;
  int axis = 0;
  for (const nb::object& entry : spelled_out(index, array.axes.count)) {
    if (entry.is_none()) {
      selection.add_axis(1, 0);
      continue;
    }
    const int size = array.axes.sizes[axis];
    if (nb::isinstance<nb::slice>(entry)) {
      const auto [start, stop, step, length] = nb::borrow<nb::slice>(entry).compute(size);
      selection.offset += start * steps[axis];
      selection.add_axis(length, length > 1 ? step * steps[axis] : 0);
    } else {
      selection.offset += position_in(entry, axis, size) * steps[axis];
    }
    ++axis;
  }
  return selection;
}

/// Returns the pitch with which the selection is an ordinary array of that shape, if there is one.
std::optional<std::size_t> plain_pitch(const Selection& selection, const AxisMapping& mapping) {
  const auto pitch = mapping.pitch(selection.axes, selection.steps);
  if (!pitch) return {};
  const Steps implied = steps_of(selection.axes, mapping.shape, *pitch);
  for (int axis = 0; axis < selection.axes.count; ++axis) {
    if (selection.axes.sizes[axis] > 1 && implied[axis] != selection.steps[axis]) return {};
  }
  return pitch;
}

Array view_of(const Array& array, const Index& index) {
  const Selection selection = select(array, index);
  const Axes& axes = selection.axes;
  const ElementType type = array.pixels.shape().type;
  const AxisMapping mapping(axes, Form::elements, type, "the slice");
  if (mapping.shape.empty())
    return {runtime::Access::array({}, mapping.shape, mapping.shape.row_bytes()), array.device, axes};

  const std::size_t word = element_bytes(type);
  const Reach reach = reach_of(axes.sizes, selection.steps, word);
  DeviceBytes bytes = bytes_of(array.pixels);
  bytes.offset += array.first_offset() + selection.offset - reach.before;
  if (const auto pitch = plain_pitch(selection, mapping))
    return {runtime::Access::array(bytes, mapping.shape, *pitch), array.device, axes};
  const Shape span{checked_count(reach.bytes / static_cast<std::int64_t>(word), "the slice"), 1, 1, type};
  Array view(runtime::Access::array(bytes, span, span.row_bytes()), array.device, axes);
  view.view_steps = selection.steps;
  return view;
}

}  // namespace

void bind_slicing(nb::class_<Array>& array) {
  array
      .def("__getitem__", view_of, "index"_a.none(),
           "A view, by NumPy's basic indexing: integers, slices with any step, ... and None.")
      .def("__len__", [](const Array& self) {
        if (self.axes.count == 0) throw nb::type_error("an array with no axes has no length");
        return self.axes.sizes[0];
      });
}

}  // namespace pixmoor::python
