#include "platform/process.h"

#include "platform/libraries.h"
#include "platform/windows/win32.h"

namespace pixmoor::platform {

int process_id() { return static_cast<int>(GetCurrentProcessId()); }

bool is_unloading_for_exit() {
  // It has no header.
  static const auto in_progress = reinterpret_cast<BOOLEAN(NTAPI*)()>(
      find_symbol(GetModuleHandleW(L"ntdll.dll"), "RtlDllShutdownInProgress"));
  return in_progress != nullptr && in_progress() != 0;
}

std::optional<std::tm> local_time(std::time_t time) {
  std::tm parts{};
  return localtime_s(&parts, &time) == 0 ? std::optional(parts) : std::nullopt;
}

}  // namespace pixmoor::platform
