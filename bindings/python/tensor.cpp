#include "tensor.h"

#include <fmt/format.h>

#include "base/fail.h"
#include "gil.h"

namespace pixmoor::python {
namespace {

using dlpack::Place;

/// `kind` is NumPy's `dtype.kind` character, such as 'u' or 'f'.
void set_type(Tensor& tensor, char kind, std::int64_t bytes, const char* name) {
  constexpr auto& types = names_of<ElementType>;
  tensor.is_bool = kind == 'b';
  tensor.is_double = kind == 'f' && bytes == 8;
  const auto found = std::ranges::find(
      types, fmt::format("{}{}", kind == 'b' ? 'u' : kind, tensor.is_double ? 32 : 8 * bytes));
  if (found == types.end()) {
    const std::string given = kind == 'i' || kind == 'u'
                                  ? fmt::format("{}int{}", kind == 'u' ? "u" : "", 8 * bytes)
                                  : "another type, such as bfloat16, or another byte order";
    fail<InputError>("{} is of {}; convert it to uint8, uint16, int16, int32, float16 or float32", name,
                     given);
  }
  tensor.type = static_cast<ElementType>(found - types.begin());
}

/// `strides` is in units of `unit` bytes, and is null for a contiguous array.
template <class Number>
void set_axes(Tensor& tensor, std::int64_t count, const Number* sizes, const Number* strides,
              std::int64_t unit, const char* name) {
  if (count < 0 || count > 4) fail<InputError>("{} has {} axes; expected at most 4", name, count);
  tensor.axes.count = static_cast<int>(count);
  for (int axis = 0; axis < count; ++axis) {
    if (sizes[axis] < 0 || sizes[axis] > std::numeric_limits<int>::max())
      fail<InputError>("{} has an axis of {} elements", name, sizes[axis]);
    tensor.axes.sizes[axis] = static_cast<int>(sizes[axis]);
  }
  tensor.steps = packed_steps(tensor.axes.sizes, tensor.element_size());
  for (int axis = 0; axis < count && strides != nullptr; ++axis) tensor.steps[axis] = strides[axis] * unit;
}

bool take_buffer(Tensor& tensor, nb::handle array, const char* name) {
  if (PyObject_CheckBuffer(array.ptr()) == 0) return false;
  auto taken = std::make_unique<Py_buffer>();
  if (PyObject_GetBuffer(array.ptr(), taken.get(), PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();  // Failure is normal here, for example for an array on a GPU.
    return false;
  }
  const Py_buffer& buffer = *taken;
  tensor.owner = deferred_owner(taken.release(), [](void* owned) {
    const std::unique_ptr<Py_buffer> held(static_cast<Py_buffer*>(owned));
    PyBuffer_Release(held.get());
  });
  std::string_view format = buffer.format != nullptr ? buffer.format : "B";
  if (format.find_first_of("@=<") == 0) format.remove_prefix(1);
  const auto is_one_of = [&](std::string_view letters) {
    return format.size() == 1 && format.find_first_of(letters) == 0;
  };
  const char kind = is_one_of("BHILQ")   ? 'u'
                    : is_one_of("bhilq") ? 'i'
                    : is_one_of("efd")   ? 'f'
                    : is_one_of("?")     ? 'b'
                                         : ' ';
  set_type(tensor, kind, buffer.itemsize, name);
  set_axes(tensor, buffer.ndim, buffer.shape, buffer.strides, 1, name);
  tensor.data = buffer.buf;
  tensor.is_read_only = buffer.readonly != 0;
  return true;
}

void set_place(Tensor& tensor, Place place, int ordinal, const char* name) {
  tensor.place = place == Place::cuda_host ? Place::cpu : place == Place::cuda_managed ? Place::cuda : place;
  tensor.ordinal = ordinal;
  if (tensor.place != Place::cpu && tensor.place != Place::cuda && tensor.place != Place::opencl)
    fail<InputError>("{} is on a device of DLPack's type {}, which is not the CPU, CUDA or OpenCL", name,
                     static_cast<int>(place));
}

template <class Managed>
void take_managed(Tensor& tensor, Managed* managed, const char* name) {
  tensor.owner = deferred_owner(managed, [](void* owned) {
    auto* held = static_cast<Managed*>(owned);
    if (held->deleter != nullptr) held->deleter(held);
  });
  if constexpr (std::is_same_v<Managed, dlpack::Tensor>) {
    if (managed->major != dlpack::major_version)
      fail<InputError>("{} is of DLPack {}; expected 1", name, managed->major);
    tensor.is_read_only = (managed->flags & dlpack::read_only_flag) != 0;
  }
  constexpr std::string_view kinds = "iuf   b";  // Indexed by DLPack's type code.
  const auto code = static_cast<std::size_t>(managed->type.number);
  set_type(tensor, code < kinds.size() && managed->type.lanes == 1 ? kinds[code] : ' ',
           managed->type.bits / 8, name);
  set_axes(tensor, managed->dimensions, managed->sizes, managed->strides, managed->type.bits / 8, name);
  set_place(tensor, managed->place, managed->device_index, name);
  tensor.data = managed->data;
  tensor.offset = static_cast<std::int64_t>(managed->byte_offset);
}

// Imports through DLPack's C exchange API, which takes a tenth of the time of `__dlpack__`.
bool take_by_exchange_api(Tensor& tensor, nb::handle array, const char* name) {
  const nb::object capsule = nb::getattr(array.type(), "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") == 0) return false;
  const auto& api =
      *static_cast<dlpack::ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  if (api.major != dlpack::major_version) return false;
  dlpack::Tensor* managed = nullptr;
  if (api.from_object(array.ptr(), &managed) != 0) throw nb::python_error();
  take_managed(tensor, managed, name);
  // PyTorch can negate a tensor lazily by setting a flag, which DLPack cannot express.
  if (managed->type.number == dlpack::Number::floating && nb::hasattr(array, "is_neg") &&
      array.attr("is_neg")().is(Py_True))
    fail<InputError>("{} is a negated view; pass its .resolve_neg()", name);
  if (tensor.place != Place::cuda) return true;
  void* stream = nullptr;
  if (api.current_stream(Place::cuda, tensor.ordinal, &stream) != 0) throw nb::python_error();
  tensor.producer = cuda_stream_at(address_of(stream));
  return true;
}

bool take_cuda_interface(Tensor& tensor, nb::handle array, const char* name) {
  const nb::object interface = nb::getattr(array, "__cuda_array_interface__", nb::none());
  if (interface.is_none()) return false;
  const auto entries = nb::cast<nb::dict>(interface);
  const auto entry = [&](const auto& key) { return entries.get(key, nb::none()); };
  if (!entry("mask").is_none()) fail<InputError>("{} is a masked array", name);
  const auto code = nb::cast<std::string>(entry("typestr"));
  set_type(tensor, code.size() == 3 && code[0] != '>' ? code[1] : ' ', code.size() == 3 ? code[2] - '0' : 0,
           name);
  const auto sizes = nb::cast<std::vector<std::int64_t>>(entry("shape"));
  const auto strides = nb::cast<std::optional<std::vector<std::int64_t>>>(entry("strides"));
  if (strides && strides->size() != sizes.size())
    fail<InputError>("{} has not one stride for each axis", name);
  set_axes(tensor, std::ssize(sizes), sizes.data(), strides ? strides->data() : nullptr, 1, name);
  const auto [address, is_read_only] = nb::cast<std::pair<std::uintptr_t, bool>>(entry("data"));
  tensor.place = Place::cuda;
  tensor.data = from_address<void*>(address);
  tensor.is_read_only = is_read_only;
  if (!entry("stream").is_none()) tensor.producer = cuda_stream_at(nb::cast<std::uintptr_t>(entry("stream")));
  tensor.owner = deferred_owner(array);
  return true;
}

/// Tests whether `array` is a `library.type`, without importing the library. `known` caches that type.
bool is_from(nb::handle array, const char* library, const char* type, nb::handle& known) {
  if (!known.is_valid()) {
    const nb::handle module = PyDict_GetItemString(PyImport_GetModuleDict(), library);
    if (!module.is_valid() || !nb::hasattr(module, type)) return false;
    known = nb::getattr(module, type).release();
  }
  return known.is_type() &&
         PyType_IsSubtype(Py_TYPE(array.ptr()), reinterpret_cast<PyTypeObject*>(known.ptr())) != 0;
}

// CuPy arrays are imported through the CUDA array interface because, unlike DLPack, it reports the stream.
bool take_cupy(Tensor& tensor, nb::handle array, const char* name) {
  static nb::handle type;
  if (!is_from(array, "cupy", "ndarray", type)) return false;
  tensor.ordinal = nb::cast<int>(array.attr("data").attr("device_id"));
  return take_cuda_interface(tensor, array, name);
}

bool take_dlpack(Tensor& tensor, nb::handle array, const char* name) {
  const nb::object locate = nb::getattr(array, "__dlpack_device__", nb::none());
  if (locate.is_none()) return false;
  const nb::object where = locate();
  const int ordinal = nb::cast<int>(where[1]);
  set_place(tensor, static_cast<Place>(nb::cast<int>(nb::int_(where[0]))), ordinal, name);
  tensor.is_pending = true;
  if (tensor.place != Place::cuda) {
    tensor.request(array, name, nullptr);
  } else if (static nb::handle type; is_from(array, "torch", "Tensor", type)) {
    const nb::object stream = nb::module_::import_("torch.cuda").attr("current_stream")(ordinal);
    tensor.producer = cuda_stream_at(native_address(stream));
  }
  return true;
}

/// Converts a Pillow image to plain colours, since other modes give palette indices, CMYK and the like.
nb::object with_plain_colours(nb::handle array) {
  constexpr std::array plain{"L", "RGB", "RGBA", "I;16", "I", "F"};
  if (!nb::hasattr(array, "getbands")) return nb::borrow(array);
  const auto mode = nb::cast<std::string>(array.attr("mode"));
  if (std::ranges::count(plain, mode) > 0 || mode.starts_with("I;")) return nb::borrow(array);
  const bool has_alpha = nb::getattr(array, "has_transparency_data", nb::none()).is(Py_True);
  return array.attr("convert")(mode == "1" ? "L" : has_alpha ? "RGBA" : "RGB");
}

bool take_through_numpy(Tensor& tensor, nb::handle array, const char* name) {
  const bool can_convert = nb::hasattr(array, "__array__") || nb::hasattr(array, "__array_interface__") ||
                           nb::isinstance<nb::list>(array) || nb::isinstance<nb::tuple>(array);
  if (!can_convert ||
      !take_buffer(tensor, nb::module_::import_("numpy").attr("asarray")(with_plain_colours(array)), name))
    return false;
  tensor.is_read_only = true;  // Writes would be lost if this is a copy.
  return true;
}

}  // namespace

Tensor::Tensor(nb::handle array, const char* name) {
  for (const auto take :
       {take_cupy, take_buffer, take_by_exchange_api, take_dlpack, take_cuda_interface, take_through_numpy}) {
    if (take(*this, array, name)) return;
  }
  throw nb::type_error(fmt::format("{} must be an array, not {}{}", name, nb::type_name(array.type()).c_str(),
                                   is_path(array) ? "; pixmoor.read_image reads a file" : "")
                           .c_str());
}

void Tensor::request(nb::handle array, const char* name, CUstream_st* stream) {
  const nb::object give = array.attr("__dlpack__");
  const nb::object consumer = stream != nullptr ? nb::cast(address_of(stream)) : nb::none();
  nb::object capsule;
  try {
    capsule = give("stream"_a = consumer, "max_version"_a = nb::make_tuple(dlpack::major_version, 0));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    capsule = give("stream"_a = consumer);  // The producer predates DLPack 1.0.
  }
  const bool has_version = PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned") != 0;
  void* managed = PyCapsule_GetPointer(capsule.ptr(), has_version ? "dltensor_versioned" : "dltensor");
  if (managed == nullptr) throw nb::python_error();
  PyCapsule_SetName(capsule.ptr(), has_version ? "used_dltensor_versioned" : "used_dltensor");
  if (has_version) {
    take_managed(*this, static_cast<dlpack::Tensor*>(managed), name);
  } else {
    take_managed(*this, static_cast<dlpack::OldTensor*>(managed), name);
  }
  is_pending = false;
}

}  // namespace pixmoor::python
