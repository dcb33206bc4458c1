#include "casters.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/fail.h"

namespace pixmoor::python {
namespace {

// These are in the order of ElementType's enumerators.
constexpr auto dtype_names =
    std::to_array<std::string_view>({"uint8", "uint16", "int32", "float32", "int16", "float16"});

}  // namespace

nb::handle text_to_python(std::string_view text) noexcept {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size follows
  return PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape");
}

bool text_from_python(nb::handle source, std::string& text) noexcept {
  if (!PyUnicode_Check(source.ptr())) return false;
  const nb::object bytes = nb::steal(PyUnicode_AsEncodedString(source.ptr(), "utf-8", "surrogateescape"));
  if (!bytes.is_valid()) {
    PyErr_Clear();
    return false;
  }
  text.assign(PyBytes_AsString(bytes.ptr()), PyBytes_Size(bytes.ptr()));
  return true;
}

bool truth_from_python(nb::handle source, bool& truth) noexcept {
  if (!PyBool_Check(source.ptr())) {
    // The type is known by its name, so that NumPy need not be imported. NumPy 1 ends it with an underscore.
    const auto says = [&](const char* attribute, const char* text) {
      const nb::object value = nb::getattr(source.type(), attribute, nb::none());
      return nb::isinstance<nb::str>(value) && PyUnicode_CompareWithASCIIString(value.ptr(), text) == 0;
    };
    if (!says("__module__", "numpy") || !(says("__name__", "bool") || says("__name__", "bool_")))
      return false;
  }
  truth = PyObject_IsTrue(source.ptr()) == 1;
  return true;
}

void refuse_choice(const std::string& given, std::span<const std::string_view> names) {
  fail<InputError>("'{}' is not one of '{}'", given, fmt::join(names, "', '"));
}

bool numbers_from_python(nb::handle source, std::span<double> numbers, std::size_t least,
                         std::size_t columns) noexcept try {
  const nb::object plain = nb::hasattr(source, "tolist") ? source.attr("tolist")() : nb::borrow(source);
  std::vector<std::vector<double>> rows(1);
  std::vector<double> flat;
  if (!nb::try_cast(plain, flat) && nb::try_cast(plain, rows)) {
    for (const std::vector<double>& row : rows) {
      if (columns > 0 && row.size() != columns) return false;
      flat.insert(flat.end(), row.begin(), row.end());
    }
  }
  if (flat.empty() || flat.size() < least || flat.size() > numbers.size()) return false;
  std::ranges::copy(flat, numbers.begin());
  return true;
} catch (const std::exception&) {
  return false;
}

nb::object matrix_to_numpy(std::span<const double> numbers, std::size_t columns) {
  const std::vector<double> flat(numbers.begin(), numbers.end());
  return nb::module_::import_("numpy").attr("array")(flat).attr("reshape")(-1, columns);
}

ElementType element_type_of(nb::handle type) {
  const auto find = [](std::string_view name) {
    return std::ranges::find(dtype_names, name.substr(name.rfind('.') + 1));
  };
  std::string name = nb::str(nb::getattr(type, "__name__", type)).c_str();
  if (find(name) == dtype_names.end() && nb::isinstance<nb::str>(type)) {
    try {
      name = nb::str(nb::module_::import_("numpy").attr("dtype")(type)).c_str();
    } catch (const nb::python_error&) {
      refuse_choice(name, dtype_names);
    }
  }
  if (find(name) == dtype_names.end()) refuse_choice(name, dtype_names);
  return static_cast<ElementType>(find(name) - dtype_names.begin());
}

double as_written(float value) {
  return nb::cast<double>(nb::float_(nb::str(fmt::to_string(value).c_str())));
}

std::string dtype_name(ElementType type) {
  return std::string(dtype_names.at(static_cast<std::size_t>(type)));
}

}  // namespace pixmoor::python
