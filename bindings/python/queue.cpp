#include "queue.h"

#include <map>

#include "base/environment.h"
#include "base/fail.h"
#include "gil.h"
#include "pixmoor/device.h"
#include "runtime/state.h"

namespace pixmoor::python {
namespace {

thread_local std::vector<SharedQueue> entered;
thread_local std::vector<SharedQueue> own_queues;

/// The open devices, keyed both by the requested name and by id. The GIL guards the map. It is never
/// destroyed, because arrays may outlive the interpreter.
std::map<std::string, Device, std::less<>>& open_devices() {
  static auto* const only = new std::map<std::string, Device, std::less<>>;
  return *only;
}

/// Maps a device's id to the "auto" name that chose it. The value is cleared once the user asks for the
/// device explicitly, which turns off the fallback to another device.
std::map<std::string, std::optional<std::string>> automatic_names;

}  // namespace

Queue::Queue(const Stream& given, std::shared_ptr<void> foreign)
    : foreign_owner(std::move(foreign)), stream(given) {
  if (device().info().api == Api::cuda) cuda = cuda_stream_at(address_of(cuda_stream(stream)));
}

Device shared_device(const std::string& name) {
  const std::string asked = name.empty() ? environment("PIXMOOR_DEVICE") : name;
  if (!open_devices().contains(asked)) {
    const Device opened = without_gil([&] { return Device::open(name); });
    open_devices().emplace(asked, open_devices().emplace(opened.info().id, opened).first->second);
  }
  const Device& device = open_devices().at(asked);
  if (asked.empty() || asked.starts_with("auto")) {
    automatic_names.try_emplace(device.info().id, asked);
  } else {
    automatic_names[device.info().id].reset();
  }
  return device;
}

std::optional<Device> next_automatic_device(const Device& failed, const std::string& cause) {
  const std::optional<std::string> name = automatic_names[failed.info().id];
  if (!name || !abandon_automatic_device(failed, cause)) return std::nullopt;
  std::erase_if(open_devices(), [&](const auto& entry) { return entry.second == failed; });
  issue_warnings();
  return shared_device(*name);
}

Device current_device() { return entered.empty() ? shared_device({}) : entered.back()->device(); }

int ordinal_of(const Device& device) {
  backend::Interop* interop = runtime::Access::state(device).context->interop();
  return interop != nullptr ? interop->ordinal() : 0;
}

Device cuda_device(int ordinal) {
  for (auto queue = entered.rbegin(); queue != entered.rend(); ++queue) {
    if ((*queue)->cuda != nullptr && (ordinal < 0 || ordinal_of((*queue)->device()) == ordinal))
      return (*queue)->device();
  }
  if (ordinal < 0 && environment("PIXMOOR_DEVICE").starts_with("cuda")) return shared_device({});
  return shared_device("cuda:" + std::to_string(std::max(ordinal, 0)));
}

Device device_from_python(nb::handle given) {
  if (given.is_none()) return current_device();
  if (nb::isinstance<Device>(given)) return nb::cast<Device>(given);
  // A torch.device is accepted too, since it prints as a name that pixmoor understands.
  if (!nb::isinstance<nb::str>(given) && !nb::hasattr(given, "type"))
    throw nb::type_error("device must be a pixmoor.Device, or a name such as 'cuda:0'");
  return shared_device(nb::str(given).c_str());
}

SharedQueue current_queue(const Device& device) {
  for (const std::vector<SharedQueue>* list : {&entered, &own_queues}) {
    for (auto queue = list->rbegin(); queue != list->rend(); ++queue) {
      if ((*queue)->device() == device) return *queue;
    }
  }
  return own_queues.emplace_back(std::make_shared<Queue>(Stream(device)));
}

// Unused queues are kept for reuse, since a new stream would have to pin its staging memory again.
SharedQueue dedicated_queue(const SharedQueue& chosen) {
  static auto* const all = new std::vector<SharedQueue>;
  if (std::ranges::count(own_queues, chosen) == 0) return chosen;
  for (const SharedQueue& spare : *all) {
    if (spare.use_count() == 1 && spare->device() == chosen->device()) return spare;
  }
  return all->emplace_back(std::make_shared<Queue>(Stream(chosen->device())));
}

void enter_queue(SharedQueue queue) { entered.push_back(std::move(queue)); }

void leave_queue() {
  if (!entered.empty()) entered.pop_back();
}

std::uintptr_t native_address(nb::handle stream) {
  if (nb::isinstance<nb::int_>(stream)) return nb::cast<std::uintptr_t>(stream);
  if (nb::hasattr(stream, "__cuda_stream__"))
    return nb::cast<std::uintptr_t>(stream.attr("__cuda_stream__")()[1]);
  // These are the attributes that hold the handle in PyTorch, CuPy and PyOpenCL.
  for (const char* name : {"cuda_stream", "ptr", "int_ptr"}) {
    if (nb::hasattr(stream, name)) return nb::cast<std::uintptr_t>(stream.attr(name));
  }
  throw nb::type_error("stream must be a pixmoor.Stream, another library's stream, or its handle as an int");
}

StreamOrQueue native_stream(const Device& device, std::uintptr_t address) {
  if (device.info().api == Api::opencl) return from_address<_cl_command_queue*>(address);
  return cuda_stream_at(address);
}

}  // namespace pixmoor::python
