#include "parts/feature_arrays.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "features/padded.h"

namespace pixmoor::python {
namespace {

/// `codes` has 'f' or 'i' for each field.
template <class Record>
NumpyArray with_fields(const std::vector<Record>& records, const char* codes,
                       std::initializer_list<const char*> names) {
  nb::list fields;
  for (const char* name : names) fields.append(nb::make_tuple(name, *codes++ == 'f' ? "<f4" : "<i4"));
  const nb::bytearray bytes(records.data(), records.size() * sizeof(Record));
  return nb::module_::import_("numpy").attr("frombuffer")(bytes, fields);
}

}  // namespace

NumpyArray to_structured(const std::vector<Keypoint>& keypoints) {
  return with_fields(keypoints, "fffffi", {"x", "y", "size", "angle", "response", "octave"});
}

NumpyArray to_structured(const std::vector<Match>& matches) {
  return with_fields(matches, "iiff", {"query", "train", "distance", "second_distance"});
}

std::vector<Keypoint> keypoints_from(nb::handle given) {
  const bool has_fields =
      !nb::getattr(nb::getattr(given, "dtype", nb::none()), "names", nb::none()).is_none();
  const Image rows = image_from_python(has_fields ? nb::module_::import_("numpy.lib.recfunctions")
                                                        .attr("structured_to_unstructured")(given, "float32")
                                                  : given);
  if (rows.shape().empty()) return {};
  if (rows.shape().type != ElementType::f32 || rows.channels() != 1 || rows.width() < 2 ||
      rows.width() > keypoint_fields)
    fail<InputError>(
        "keypoints must be rows of floats: x and y, then perhaps size, angle, response and octave");
  std::vector<Keypoint> keypoints;
  for (int i = 0; i < rows.height(); ++i) {
    std::array<float, keypoint_fields> field{};
    std::copy_n(rows.row<float>(i), rows.width(), field.begin());
    keypoints.push_back({field[0], field[1], field[2], field[3], field[4], static_cast<int>(field[5])});
  }
  return keypoints;
}

std::vector<int> indices_from(nb::handle index, int count) {
  const nb::object chosen = nb::module_::import_("numpy").attr("arange")(count)[index];
  if (nb::cast<int>(chosen.attr("ndim")) != 1)
    throw nb::type_error("expected a slice, a list of indices or a mask of booleans");
  return nb::cast<std::vector<int>>(chosen.attr("tolist")());
}

}  // namespace pixmoor::python
