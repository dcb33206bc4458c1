// nanobind type casters for small values. Enumerations become strings, points and sizes become tuples, and
// host images become NumPy arrays.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <bit>
#include <span>

#include "pixmoor/pixmoor.h"

namespace pixmoor::python {

namespace nb = nanobind;
using namespace nb::literals;

/// Decodes UTF-8. Invalid bytes are kept by "surrogateescape", as Python does for file names.
nb::handle text_to_python(std::string_view text) noexcept;
bool text_from_python(nb::handle source, std::string& text) noexcept;

/// Stands for bool in the choice of a caster.
struct Truth;
bool truth_from_python(nb::handle source, bool& truth) noexcept;

[[noreturn]] void refuse_choice(const std::string& given, std::span<const std::string_view> names);

/// Reads at least `least` numbers from a flat or nested sequence. Each nested row must have `columns`
/// numbers, unless `columns` is 0.
bool numbers_from_python(nb::handle source, std::span<double> numbers, std::size_t least,
                         std::size_t columns) noexcept;
nb::object matrix_to_numpy(std::span<const double> numbers, std::size_t columns);

/// Converts a host array to an Image, without a copy if its layout allows. None gives an empty image.
Image image_from_python(nb::handle source);
nb::object image_to_numpy(const Image& image);

/// Returns the ElementType for a NumPy, PyTorch or JAX dtype, or for the name of one.
ElementType element_type_of(nb::handle type);
std::string dtype_name(ElementType type);

/// Converts a float default argument to double so that help() shows 0.8 and not 0.800000011920929.
double as_written(float value);

/// Calls `make`, and returns a null handle if it throws, because nanobind's casters must not throw.
template <class Make>
nb::handle or_null(const Make& make) noexcept try {
  return make().release();
} catch (nb::python_error& error) {
  error.restore();
  return {};
} catch (const std::exception& error) {
  PyErr_SetString(PyExc_RuntimeError, error.what());
  return {};
}

template <std::size_t Rows>
struct Matrix : std::array<double, 3 * Rows> {};

/// OpenCV's distortion coefficients. The caller may give fewer than all eight.
struct Distortion : std::array<double, 8> {};

struct Binary : std::vector<std::uint8_t> {};

/// Accepts any Python object, and appears in the type stubs with the annotation `Text`.
template <nb::detail::descr Text>
struct Annotated : nb::object {
  static constexpr auto Name = Text;
  Annotated() = default;
  Annotated(nb::object given) : nb::object(std::move(given)) {}
  Annotated(nb::handle given, nb::detail::borrow_t tag) : nb::object(given, tag) {}
  Annotated(nb::handle given, nb::detail::steal_t tag) : nb::object(given, tag) {}
  static bool check_(nb::handle /*any*/) { return true; }
};
using NumpyArray = Annotated<nb::detail::const_name("NDArray[typing.Any]")>;
using Anything = Annotated<nb::detail::const_name("typing.Any")>;

}  // namespace pixmoor::python

namespace nanobind::detail {

// nanobind's own caster takes only True and False, and cannot be replaced. So bool is sent to another, which
// also takes NumPy's booleans, such as the result of comparing two NumPy numbers.
template <>
struct intrinsic_type<bool> {
  using type = pixmoor::python::Truth;
};

template <>
struct type_caster<pixmoor::python::Truth> {
  using Value = bool;
  static constexpr auto Name = const_name("bool");
  template <class>
  using Cast = bool;
  template <class>
  static constexpr bool can_cast() {
    return true;
  }

  static handle from_cpp(bool truth, rv_policy policy, cleanup_list* cleanup) noexcept {
    return type_caster<bool>::from_cpp(truth, policy, cleanup);
  }
  bool from_python(handle source, uint32_t, cleanup_list*) noexcept {
    return pixmoor::python::truth_from_python(source, value);
  }
  explicit operator bool() const { return value; }

  bool value = false;
};

template <>
struct type_caster<std::string> {
  NB_TYPE_CASTER(std::string, const_name("str"))
  bool from_python(handle source, uint32_t, cleanup_list*) noexcept {
    return pixmoor::python::text_from_python(source, value);
  }
  static handle from_cpp(const std::string& text, rv_policy, cleanup_list*) noexcept {
    return pixmoor::python::text_to_python(text);
  }
};

template <>
struct type_caster<std::filesystem::path> {
  NB_TYPE_CASTER(std::filesystem::path, io_name("str | os.PathLike[str]", "pathlib.Path"))
  bool from_python(handle source, uint32_t, cleanup_list*) noexcept {
    PyObject* encoded = nullptr;
    if (PyUnicode_FSConverter(source.ptr(), static_cast<void*>(&encoded)) == 0) {
      PyErr_Clear();
      return false;
    }
    value = PyBytes_AsString(steal(encoded).ptr());
    return true;
  }
  static handle from_cpp(const Value& path, rv_policy, cleanup_list*) noexcept {
    return pixmoor::python::or_null([&] {
      return module_::import_("pathlib").attr("Path")(
          steal(PyUnicode_DecodeFSDefault(path.string().c_str())));
    });
  }
};

template <>
struct type_caster<pixmoor::python::Binary> {
  NB_TYPE_CASTER(pixmoor::python::Binary, const_name("bytes"))
  bool from_python(handle source, uint32_t, cleanup_list*) noexcept {
    if (!PyBytes_Check(source.ptr())) return false;
    const char* first = PyBytes_AsString(source.ptr());
    value.assign(first, first + PyBytes_Size(source.ptr()));
    return true;
  }
  static handle from_cpp(const Value& data, rv_policy, cleanup_list*) noexcept {
    return PyBytes_FromStringAndSize(reinterpret_cast<const char*>(data.data()), std::ssize(data));
  }
};

/// The text "typing.Literal['a','b']" for an enumeration's names.
template <class Enum>
struct literal_type {
  static constexpr std::string_view opening = "typing.Literal[";

  static constexpr std::size_t length() {
    std::size_t sum = opening.size();
    for (const std::string_view name : pixmoor::names_of<Enum>) sum += name.size() + 3;
    return sum;
  }
  constexpr literal_type() {
    char* end = std::ranges::copy(opening, letters).out;
    for (const std::string_view name : pixmoor::names_of<Enum>) {
      for (const std::string_view part : {std::string_view("'"), name, std::string_view("',")})
        end = std::ranges::copy(part, end).out;
    }
    end[-1] = ']';
  }

  char letters[length() + 1]{};  // NOLINT(modernize-avoid-c-arrays): const_name takes nothing else
};

/// Converts between an enumeration and its name. An unknown name is rejected in the conversion operator and
/// not in from_python(), which cannot throw, so that the error can list the valid names.
template <class Enum>
struct choice_caster {
  using Value = Enum;
  template <class>
  using Cast = Enum;
  static constexpr auto Name = const_name(literal_type<Enum>().letters);
  static constexpr auto names = pixmoor::names_of<Enum>;

  bool from_python(handle source, uint32_t, cleanup_list*) noexcept {
    return pixmoor::python::text_from_python(source, given);
  }
  static handle from_cpp(Enum value, rv_policy, cleanup_list*) noexcept {
    return pixmoor::python::text_to_python(names[static_cast<std::size_t>(value)]);
  }
  template <class>
  bool can_cast() const {
    return std::ranges::count(names, given) > 0;
  }
  explicit operator Enum() const {
    if (!can_cast<Enum>()) pixmoor::python::refuse_choice(given, names);
    return static_cast<Enum>(std::ranges::find(names, given) - names.begin());
  }

  std::string given;
};

// This specialisation is more constrained than nanobind's own for enumerations, so the compiler prefers it.
template <pixmoor::NamedEnum Enum>
struct type_caster<Enum, enable_if_t<std::is_enum_v<Enum>>> : choice_caster<Enum> {};

/// Converts between a tuple and a struct of `Count` numbers.
template <class Struct, class Number, std::size_t Count>
struct tuple_caster {
  NB_TYPE_CASTER(Struct, const_name(""))
  using Numbers = std::array<Number, Count>;

  bool from_python(handle source, uint32_t flags, cleanup_list* cleanup) noexcept {
    make_caster<Numbers> numbers;
    if (!numbers.from_python(source, flags, cleanup)) return false;
    value = std::bit_cast<Struct>(numbers.value);
    return true;
  }
  static handle from_cpp(const Struct& given, rv_policy, cleanup_list*) noexcept {
    return pixmoor::python::or_null([&] {
      return std::apply([](auto... number) { return make_tuple(number...); }, std::bit_cast<Numbers>(given));
    });
  }
};

template <>
struct type_caster<pixmoor::Vector2> : tuple_caster<pixmoor::Vector2, double, 2> {
  static constexpr auto Name = io_name("collections.abc.Sequence[float]", "tuple[float, float]");
};

template <>
struct type_caster<pixmoor::Vector3> : tuple_caster<pixmoor::Vector3, double, 3> {
  static constexpr auto Name = io_name("collections.abc.Sequence[float]", "tuple[float, float, float]");
};

template <>
struct type_caster<pixmoor::ValueRange> : tuple_caster<pixmoor::ValueRange, double, 2> {
  static constexpr auto Name = const_name("tuple[float, float]");
};

/// A Size is (width, height) in Python. A single number means a square.
template <>
struct type_caster<pixmoor::Size> : tuple_caster<pixmoor::Size, int, 2> {
  static constexpr auto Name = io_name("int | tuple[int, int]", "tuple[int, int]");

  bool from_python(handle source, uint32_t flags, cleanup_list* cleanup) noexcept {
    make_caster<int> side;
    if (PySequence_Check(source.ptr()) != 0) return tuple_caster::from_python(source, flags, cleanup);
    if (!side.from_python(source, flags, cleanup)) return false;
    value = {side.value, side.value};
    return true;
  }
};

template <std::size_t Rows>
struct type_caster<pixmoor::python::Matrix<Rows>> {
  NB_TYPE_CASTER(pixmoor::python::Matrix<Rows>, io_name("numpy.typing.ArrayLike", "NDArray[numpy.float64]"))
  bool from_python(handle source, uint32_t, cleanup_list*) noexcept {
    return pixmoor::python::numbers_from_python(source, value, value.size(), 3);
  }
  static handle from_cpp(const Value& matrix, rv_policy, cleanup_list*) noexcept {
    return pixmoor::python::or_null([&] { return pixmoor::python::matrix_to_numpy(matrix, 3); });
  }
};

template <>
struct type_caster<pixmoor::python::Distortion> : tuple_caster<pixmoor::python::Distortion, double, 8> {
  static constexpr auto Name = io_name("numpy.typing.ArrayLike", "tuple[float, ...]");
  bool from_python(handle source, uint32_t, cleanup_list*) noexcept {
    return pixmoor::python::numbers_from_python(source, value = {}, 0, 0);
  }
};

/// An empty Raster is None in Python.
template <class Cell>
struct type_caster<pixmoor::Raster<Cell>> {
  NB_TYPE_CASTER(pixmoor::Raster<Cell>, io_name("numpy.typing.ArrayLike", "NDArray[typing.Any]"))
  using Rows = std::vector<std::vector<Cell>>;

  bool from_python(handle source, uint32_t, cleanup_list*) noexcept try {
    Rows rows;
    if (!source.is_none() &&
        !try_cast(hasattr(source, "tolist") ? source.attr("tolist")() : borrow(source), rows))
      return false;
    value = {rows.empty() ? 0 : static_cast<int>(rows[0].size()), static_cast<int>(rows.size())};
    for (const std::vector<Cell>& row : rows) value.cells.insert(value.cells.end(), row.begin(), row.end());
    return std::ranges::all_of(rows,
                               [&](const std::vector<Cell>& row) { return row.size() == rows[0].size(); });
  } catch (const std::exception&) {
    return false;
  }
  static handle from_cpp(const Value& raster, rv_policy, cleanup_list*) noexcept {
    return pixmoor::python::or_null([&]() -> object {
      if (raster.cells.empty()) return none();
      const object cells = module_::import_("numpy").attr("array")(raster.cells);
      return std::is_scalar_v<Cell> ? cells.attr("reshape")(raster.height, raster.width)
                                    : cells.attr("reshape")(raster.height, raster.width, -1);
    });
  }
};

/// Defers the conversion until the argument is used, so that `Convert` can throw a specific error in place of
/// nanobind's generic one. It does not work for the elements of a list.
template <class Type, Type (*Convert)(handle)>
struct deferred_caster {
  using Value = Type;
  template <class>
  using Cast = Type;

  bool from_python(handle given, uint32_t, cleanup_list*) noexcept {
    source = given;
    return true;
  }
  explicit operator Type() const { return Convert(source); }

  handle source;
};

template <>
struct type_caster<pixmoor::Image> : deferred_caster<pixmoor::Image, pixmoor::python::image_from_python> {
  static constexpr auto Name = io_name("pixmoor.ArrayLike", "NDArray[typing.Any]");
  static handle from_cpp(const pixmoor::Image& image, rv_policy, cleanup_list*) noexcept {
    return pixmoor::python::or_null([&] { return pixmoor::python::image_to_numpy(image); });
  }
};

template <>
struct type_caster<pixmoor::ElementType>
    : deferred_caster<pixmoor::ElementType, pixmoor::python::element_type_of> {
  static constexpr auto Name = io_name("object", "DType[typing.Any]");
  static handle from_cpp(pixmoor::ElementType type, rv_policy, cleanup_list*) noexcept {
    return pixmoor::python::or_null(
        [&] { return module_::import_("numpy").attr("dtype")(pixmoor::python::dtype_name(type)); });
  }
};

}  // namespace nanobind::detail
