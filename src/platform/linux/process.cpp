#include "platform/process.h"

#include <unistd.h>

namespace pixmoor::platform {

int process_id() { return getpid(); }

bool is_unloading_for_exit() { return false; }

std::optional<std::tm> local_time(std::time_t time) {
  std::tm parts{};
  return localtime_r(&time, &parts) != nullptr ? std::optional(parts) : std::nullopt;
}

}  // namespace pixmoor::platform
