#include "base/process_exit.h"

#include <atomic>
#include <cstdlib>

#include "platform/process.h"

namespace pixmoor::runtime {
namespace {
std::atomic<bool> exiting = false;
}

void watch_process_exit() {
  std::atexit([] { exiting = true; });
}

bool process_is_exiting() { return exiting || platform::is_unloading_for_exit(); }

}  // namespace pixmoor::runtime
