// Exports arrays to other libraries through DLPack, the CUDA array interface and NumPy's array protocol.
#include <fmt/format.h>

#include "call.h"
#include "runtime/memory/buffer.h"

namespace pixmoor::python {
namespace {

using dlpack::Place;
using Pair = std::pair<int, int>;

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw nb::buffer_error(fmt::format(format, std::forward<Arguments>(arguments)...).c_str());
}

Pair place_of(const Array& array) {
  constexpr std::array places{Place::cuda, Place::vulkan, Place::opencl, Place::cpu};
  return {static_cast<int>(places.at(static_cast<std::size_t>(array.device.info().api))),
          ordinal_of(array.device)};
}

std::shared_ptr<dlpack::Tensor> lend(const DeviceArray& pixels, const StreamOrQueue& consumer) {
  return {reinterpret_cast<dlpack::Tensor*>(to_dlpack(pixels, consumer)),
          [](dlpack::Tensor* lent) { lent->deleter(lent); }};
}

/// Wraps the library's DLPack tensor in one that has Python's axes. `Managed` is either the versioned struct
/// of DLPack 1.x or the older one.
template <class Managed>
struct Exported {
  static constexpr bool has_version = std::is_same_v<Managed, dlpack::Tensor>;
  static constexpr const char* name = has_version ? "dltensor_versioned" : "dltensor";

  static nb::object capsule(const Array& array, const std::shared_ptr<dlpack::Tensor>& lent, bool is_copy) {
    auto self = std::make_unique<Exported>(Exported{lent, {}, array.steps(), {}});
    std::ranges::copy(array.axes.sizes, self->sizes.begin());
    for (std::int64_t& stride : self->strides) stride /= lent->type.bits / 8;
    Managed& tensor = self->tensor;
    if constexpr (has_version) {
      tensor.major = dlpack::major_version;
      tensor.flags = lent->flags | (is_copy ? dlpack::copied_flag : 0);
    }
    tensor.data = lent->data;
    tensor.place = static_cast<Place>(place_of(array).first);
    tensor.device_index = place_of(array).second;
    tensor.dimensions = array.axes.count;
    tensor.type = lent->type;
    tensor.sizes = self->sizes.data();
    tensor.strides = self->strides.data();
    tensor.byte_offset = lent->byte_offset;
    tensor.manager = self.get();
    tensor.deleter = [](Managed* managed) { delete static_cast<Exported*>(managed->manager); };
    // A consumer takes ownership by renaming the capsule, so the tensor is freed here only if nobody did.
    PyObject* made = PyCapsule_New(&tensor, name, [](PyObject* dying) {
      if (PyCapsule_IsValid(dying, name) == 0) return;
      auto* unused = static_cast<Managed*>(PyCapsule_GetPointer(dying, name));
      unused->deleter(unused);
    });
    if (made == nullptr) throw nb::python_error();
    static_cast<void>(self.release());  // NOLINT(bugprone-unused-return-value): the capsule has it
    return nb::steal(made);
  }

  std::shared_ptr<dlpack::Tensor> lent;
  std::array<std::int64_t, 4> sizes;
  Steps strides;
  Managed tensor;
};

/// Exports the array, and makes the consumer's stream wait for the pending work on it. `stream` is the
/// argument of `__dlpack__`, where -1 asks for no synchronisation.
std::shared_ptr<dlpack::Tensor> hand_over(const Array& array, std::optional<std::int64_t> stream) {
  const Api api = array.device.info().api;
  constexpr int no_ordering = -1;
  if (api == Api::vulkan)
    refuse("DLPack has no agreed form for Vulkan memory; ask for the CPU as dl_device, or use .numpy()");
  if (api == Api::cpu && stream && stream != no_ordering)
    throw nb::value_error("an array on the CPU takes no stream");
  if (stream == 0 || stream.value_or(0) < no_ordering)
    throw nb::value_error("stream must be None, -1, 1, 2 or a stream's handle");
  return Call().add(array).run([&](Stream& own) {
    if (stream != no_ordering && (stream || api == Api::cuda))
      return lend(array.pixels, native_stream(array.device, stream.value_or(0)));
    auto lent = lend(array.pixels, own);
    if (!stream && api == Api::opencl) own.synchronize();  // OpenCL has no default queue that could wait.
    return lent;
  });
}

// PyTorch and JAX cannot take negative strides.
bool runs_backwards(const Array& array) {
  return std::ranges::any_of(array.steps(), [](std::int64_t step) { return step < 0; });
}

Anything dlpack_of(const Array& self, std::optional<std::int64_t> stream, std::optional<Pair> max_version,
                   const Annotated<nb::detail::const_name("tuple[int, int]")>& dl_device,
                   std::optional<bool> copy) {
  const Pair wanted = dl_device.is_none()
                          ? place_of(self)
                          : Pair(nb::cast<int>(nb::int_(dl_device[0])), nb::cast<int>(dl_device[1]));
  const bool moves = wanted != place_of(self);
  const auto place = static_cast<Place>(wanted.first);
  if (moves && place != Place::cpu && place != Place::cuda)
    refuse("cannot export to a device of DLPack's type {}", wanted.first);
  if (moves && copy == false)
    refuse("the array is on {}, so exporting it to another device needs a copy", self.device.info().id);
  const Device device = !moves                ? self.device
                        : place == Place::cpu ? shared_device("cpu")
                                              : cuda_device(wanted.second);
  if (runs_backwards(self) && copy == false)
    refuse("the slice has a negative step, so exporting it needs a copy");
  const bool is_copy = moves || copy == true || runs_backwards(self);
  const Array array = is_copy ? copied_to(self, device) : self;
  const bool has_version = max_version && max_version->first >= static_cast<int>(dlpack::major_version);
  if (!has_version && array.is_read_only())
    refuse("the array is read-only, which DLPack before 1.0 cannot say");
  const auto lent = hand_over(array, stream);
  return has_version ? Exported<dlpack::Tensor>::capsule(array, lent, is_copy)
                     : Exported<dlpack::OldTensor>::capsule(array, lent, is_copy);
}

// The array is exported on CUDA's legacy default stream. That stream is never destroyed, and it is also
// correct for a consumer that ignores the "stream" entry and works on the default stream.
Anything cuda_interface_of(Array& self) {
  if (self.device.info().api != Api::cuda)
    throw nb::attribute_error(
        fmt::format("an array on {} has no CUDA interface", self.device.info().id).c_str());
  const auto lent = hand_over(self, {});
  self.export_owner = lent;
  const Steps steps = self.steps();
  const bool is_packed = !self.view_steps && self.pixels.pitch() == self.pixels.shape().row_bytes();
  const ElementType type = self.pixels.shape().type;
  nb::dict interface;
  interface["version"] = 3;
  interface["shape"] = to_tuple(self.axes);
  interface["typestr"] =
      fmt::format("{}{}{}", type == ElementType::u8 ? '|' : '<', name_of(type)[0], element_bytes(type));
  interface["data"] = std::pair(address_of(lent->data) + self.first_offset(), self.is_read_only());
  interface["strides"] =
      is_packed ? nb::object(nb::none())
                : nb::tuple(nb::cast(std::vector(steps.begin(), steps.begin() + self.axes.count)));
  interface["stream"] = 1;
  return {std::move(interface)};
}

NumpyArray downloaded(const Array& self, const StreamChoice& stream) {
  return to_numpy(Call(nb::none(), stream).add(self).run([&](Stream& on) {
    return to_host(on, gathered(on, self).pixels);
  }),
                  self.axes);
}

NumpyArray host_view_of(const Array& self) {
  const nb::object view = to_numpy(self.pixels.host_view(), self.axes, self.view_steps);
  if (self.is_read_only()) view.attr("setflags")("write"_a = false);
  return view;
}

NumpyArray as_numpy(const Array& self, const Anything& dtype, std::optional<bool> copy) {
  const bool shares = self.device.info().api == Api::cpu && copy != true;
  if (!shares && copy == false) throw nb::value_error("the array is on a GPU, so NumPy needs a copy");
  const nb::object array = shares ? host_view_of(self) : downloaded(self, nb::object(nb::none()));
  if (dtype.is_none() || array.attr("dtype").equal(dtype)) return array;
  if (copy == false) throw nb::value_error("another type needs a copy");
  return array.attr("astype")(dtype);
}

}  // namespace

void bind_exports(nb::class_<Array>& array) {
  const auto only_value = [](const Array& self) {
    if (self.axes.elements() != 1) throw nb::value_error("only an array of one element is a number");
    return nb::cast<double>(downloaded(self, nb::object(nb::none())).attr("item")());
  };
  array.def("__float__", only_value)
      .def("__int__", [only_value](const Array& self) { return nb::int_(nb::float_(only_value(self))); })
      .def("__bool__", [only_value](const Array& self) { return only_value(self) != 0; });
  array.def("numpy", downloaded, nb::kw_only(), "stream"_a = nb::none(), "A copy on the host. Waits.")
      .def("host_view", host_view_of,
           "The same memory as a NumPy array, for an array that is mapped or on the CPU. It does not wait.")
      .def("__array__", as_numpy, "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack__", dlpack_of, nb::kw_only(), "stream"_a = nb::none(), "max_version"_a = nb::none(),
           "dl_device"_a = nb::none(), "copy"_a = nb::none(),
           "Exports it as the array API standard says. On CUDA the host does not wait.")
      .def("__dlpack_device__", place_of)
      .def_prop_ro("__cuda_array_interface__", cuda_interface_of,
                   "Version 3, ordered on the legacy default stream.");
}

}  // namespace pixmoor::python
