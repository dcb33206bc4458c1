#include <fmt/format.h>

#include "base/fail.h"
#include "call.h"
#include "parts.h"
#include "records.h"

namespace pixmoor::python {
namespace {

Handles handles_of(const Device& device) {
  const Api api = device.info().api;
  if (api == Api::cuda) return named({{"context", address_of(cuda_context(device))}});
  if (api == Api::opencl) {
    const OpenClContext own = opencl_context(device);
    return named({{"context", address_of(own.context)}, {"device_id", address_of(own.device)}});
  }
  if (api == Api::cpu) return named({});
  const VulkanDevice own = vulkan_device(device);
  return named({{"instance", address_of(own.instance)},
                {"physical_device", address_of(own.physical_device)},
                {"device", address_of(own.device)},
                {"queue_family", own.queue_family},
                {"queue", address_of(own.queue)}});
}

Handles handles_of_stream(const StreamHandle& self) {
  const Api api = self.queue->device().info().api;
  if (api == Api::cuda) return named({{"stream", address_of(self.queue->cuda)}});
  if (api == Api::opencl) return named({{"queue", address_of(Call(self.queue).run(opencl_queue))}});
  if (api == Api::cpu) return named({});
  const VulkanQueue own = Call(self.queue).run(vulkan_queue);
  return named(
      {{"queue", address_of(own.queue)}, {"timeline", address_of(own.timeline)}, {"value", own.value}});
}

void bind_facts(nb::module_& module) {
  def_record<DeviceInfo>(
      module, "DeviceInfo", "What is known of a device.", field("api", &DeviceInfo::api),
      field("id", &DeviceInfo::id, "What Device takes, such as 'cuda:0'."), field("name", &DeviceInfo::name),
      field("is_gpu", &DeviceInfo::is_gpu, "False for the CPU, and for Vulkan or OpenCL in software."),
      field("memory_bytes", &DeviceInfo::memory_bytes), field("driver", &DeviceInfo::driver),
      field("advice", &DeviceInfo::advice, "How to make it work better, if there is a way."),
      field("problem", &DeviceInfo::problem, "Why it cannot be used; empty if it can."));
  def_record<Counters>(
      module, "Counters", "Totals since a device was opened.",
      field("to_device_bytes", &Counters::to_device_bytes), field("to_host_bytes", &Counters::to_host_bytes),
      field("host_waits", &Counters::host_waits), field("guarded_blocks", &Counters::guarded_blocks),
      field("allocations", &Counters::allocations));
  def_record<MemoryUsage>(
      module, "MemoryUsage", "A device's memory pool.",
      field("used_bytes", &MemoryUsage::used_bytes, "What arrays hold now."),
      field("peak_bytes", &MemoryUsage::peak_bytes),
      field("reserved_bytes", &MemoryUsage::reserved_bytes, "What the pool holds of the driver's memory."));
  module.def(
      "list_devices", [] { return without_gil(list_devices); },
      "Every device of every API. An API with no device gets one entry, whose `problem` says why.");
}

template <class Class>
void def_exit(Class& type) {
  type.def("__exit__", [](nb::handle, const nb::args&) { leave_queue(); });
}

void bind_device(nb::class_<Device>& device) {
  const auto released = nb::call_guard<WithoutGil>();
  device
      .def(
          "__init__",
          [](Device* self, const std::optional<std::string>& name) {
            new (self) Device(shared_device(name.value_or("")));
          },
          "name"_a = nb::none(),
          "Opens 'auto', 'cuda', 'vulkan', 'opencl' or 'cpu', with an optional ':N'. None means "
          "$PIXMOOR_DEVICE, else 'auto'.")
      .def_static(
          "adopt_cuda", [](std::uintptr_t context) { return adopt_device(from_address<CUctx_st*>(context)); },
          "context"_a, released, "Works in your CUcontext, which must outlive the device and its arrays.")
      .def_static(
          "adopt_opencl",
          [](std::uintptr_t context, std::uintptr_t id) {
            return adopt_device(
                OpenClContext{from_address<_cl_context*>(context), from_address<_cl_device_id*>(id)});
          },
          "context"_a, "device_id"_a, released,
          "Works in your cl_context, which must outlive the device and its arrays.")
      .def_prop_ro(
          "id", [](const Device& self) { return self.info().id; }, "Such as 'cuda:0'.")
      .def_prop_ro(
          "info", [](const Device& self) { return self.info(); }, "Its name, memory and driver.")
      .def_prop_ro("handles", handles_of, "The addresses of its API's own objects, by name.")
      .def_prop_ro(
          "stream", [](const Device& self) { return StreamHandle{current_queue(self)}; },
          "The stream on which this thread's calls run, unless they name another.")
      .def("counters", &Device::counters, "The bytes moved and the host's waits so far.")
      .def("memory_usage", &Device::memory_usage, released, "What arrays and the pool hold.")
      .def("available_memory", &Device::available_memory, released,
           "About how many more bytes arrays could hold.")
      .def("reserve_memory", &Device::reserve_memory, "size"_a, released,
           "Takes so many bytes from the driver now.")
      .def("trim_memory", &Device::trim_memory, released,
           "Gives the pool's unused memory back to the driver. Waits.")
      .def("set_memory_limit", &Device::set_memory_limit, "size"_a,
           "Past so many bytes, allocating raises ResourceError; 0 means no limit.")
      .def("__enter__",
           [](const Device& self) {
             enter_queue(current_queue(self));
             return self;
           })
      .def(
          "__eq__",
          [](const Device& self, nb::handle other) {
            return nb::isinstance<Device>(other) && self == nb::cast<Device>(other);
          },
          "other"_a.none())
      .def("__hash__", [](const Device& self) { return std::hash<std::string>()(self.info().id) >> 1; })
      .def("__str__", [](const Device& self) { return self.info().id; })
      .def("__repr__", [](const Device& self) { return fmt::format("Device('{}')", self.info().id); });
  def_exit(device);
}

StreamHandle make_stream(const DeviceChoice& choice, const StreamChoice& foreign) {
  if (nb::isinstance<StreamHandle>(foreign)) return nb::cast<StreamHandle>(foreign);
  if (foreign.is_none()) return {std::make_shared<Queue>(Stream(device_from_python(choice)))};
  // A PyTorch stream has a `device` attribute that says which device it belongs to.
  const nb::object own = nb::getattr(foreign, "device", nb::none());
  const Device device = !choice.is_none()          ? device_from_python(choice)
                        : nb::hasattr(own, "type") ? device_from_python(own)
                                                   : cuda_device(-1);
  return {std::make_shared<Queue>(Stream(device, native_stream(device, native_address(foreign))),
                                  deferred_owner(foreign))};
}

void wait_for(
    const StreamHandle& self,
    const Annotated<nb::detail::const_name("pixmoor.Event | pixmoor.Stream | pixmoor.ForeignStream")>&
        other) {
  const auto wait = [&](const auto& point) {
    Call(self.queue).run([&](Stream& stream) { stream.wait(point); });
  };
  if (nb::isinstance<Event>(other)) {
    wait(nb::cast<Event>(other));
  } else if (nb::isinstance<StreamHandle>(other)) {
    wait(StreamOrQueue(nb::cast<StreamHandle>(other).queue->stream));
  } else {
    wait(native_stream(self.queue->device(), native_address(other)));
  }
}

void bind_stream(nb::class_<StreamHandle>& stream) {
  stream
      .def(
          "__init__",
          [](StreamHandle* self, const DeviceChoice& device, const StreamChoice& foreign) {
            new (self) StreamHandle(make_stream(device, foreign));
          },
          "device"_a = nb::none(), "foreign"_a = nb::none(),
          "A new stream; or with `foreign`, one that runs on that CUDA stream or OpenCL queue.")
      .def_prop_ro(
          "device", [](const StreamHandle& self) { return self.queue->device(); },
          "The device that it runs on.")
      .def_prop_ro("handles", handles_of_stream, "The addresses of its API's own objects, by name.")
      .def(
          "record",
          [](const StreamHandle& self) {
            return Call(self.queue).run([](Stream& on) { return on.record(); });
          },
          "Marks the work enqueued so far.")
      .def("wait", wait_for, "other"_a,
           "Holds later work back behind an event, or another stream's work so far. The host does not wait.")
      .def(
          "synchronize",
          [](const StreamHandle& self) { Call(self.queue).run([](Stream& on) { on.synchronize(); }); },
          "Waits until all its work is done.")
      .def("__cuda_stream__",
           [](const StreamHandle& self) {
             if (self.queue->cuda == nullptr)
               fail<InputError>("a stream of {} is no CUDA stream", self.queue->device().info().id);
             return std::pair(0, address_of(self.queue->cuda));
           })
      .def("__enter__",
           [](const StreamHandle& self) {
             enter_queue(self.queue);
             return self;
           })
      .def("__repr__", [](const StreamHandle& self) {
        return fmt::format("<Stream on {}>", self.queue->device().info().id);
      });
  def_exit(stream);
}

}  // namespace

void bind_devices(nb::module_& module) {
  bind_facts(module);
  nb::class_<Device> device(module, "Device",
                            "An open device with its memory pool. Each is opened once in a process. Inside "
                            "`with device:`, calls on host arrays run there.");
  nb::class_<Event>(module, "Event", "A point in a stream's work.")
      .def("reached", &Event::reached, "Whether the work before it is done.")
      .def("synchronize", &Event::synchronize, nb::call_guard<WithoutGil>(), "Waits until it is.");
  nb::class_<StreamHandle> stream(
      module, "Stream", "An ordered queue of work on one device. Inside `with stream:`, calls run on it.");
  bind_device(device);
  bind_stream(stream);
  def_operator(
      module, "synchronize", [](Stream& on) { on.synchronize(); }, nb::kw_only(),
      "Waits until the stream's work is done.");
  def_operator(
      module, "check_memory", [](Stream& on) { check_memory(on); }, nb::kw_only(),
      "Checks every guarded block now, and raises MemoryFault for a fault. Waits.");
  module.def("set_memory_guards", set_memory_guards, "on"_a,
             "Turns guarded memory on or off for the devices that are first opened from now on.");
}

}  // namespace pixmoor::python
