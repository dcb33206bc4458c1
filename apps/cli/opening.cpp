#include "cli/opening.h"

#include <mutex>
#include <utility>

namespace pixmoor::cli {
namespace {

struct Run {
  std::optional<Device> device;
  bool may_repeat = true;
};

std::mutex mutex;  // guards the run
Run run;

Run end_run() {
  const std::scoped_lock lock(mutex);
  return std::exchange(run, {});
}

}  // namespace

std::string device_name(const CommonFlags& common) {
  const char* variable = std::getenv("PIXMOOR_DEVICE");
  const std::string name = common.device.empty() && variable != nullptr ? variable : common.device;
  return name.empty() ? "auto" : name;
}

Device open_device(const CommonFlags& common) {
  Device device = Device::open(common.device);
  const std::scoped_lock lock(mutex);
  run.device = device;
  return device;
}

void with_device_fallback(const std::function<void()>& command) {
  while (true) {
    try {
      command();
      end_run();
      return;
    } catch (const DeviceError& error) {
      const Run failed = end_run();
      if (!failed.may_repeat || !failed.device || !abandon_automatic_device(*failed.device, error.what()))
        throw;
    } catch (...) {
      end_run();
      throw;
    }
  }
}

void forbid_second_run() {
  const std::scoped_lock lock(mutex);
  run.may_repeat = false;
}

}  // namespace pixmoor::cli
