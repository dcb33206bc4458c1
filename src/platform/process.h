#pragma once

#include <cstdlib>
#include <ctime>
#include <optional>

/// Defines a function that runs at exit, after the destructors of static objects.
#ifdef _MSC_VER
#define PIXMOOR_RUNS_LAST(name)                                               \
  void name();                                                                \
  __pragma(init_seg(lib)) const int name##_is_registered = std::atexit(name); \
  void name()
#else
#define PIXMOOR_RUNS_LAST(name) __attribute__((destructor)) void name()
#endif

namespace pixmoor::platform {

int process_id();

/// True while Windows unloads the DLLs of a process that exits. Its other threads are dead by then, and the
/// drivers may be gone.
bool is_unloading_for_exit();

/// The date and time in the process's time zone.
std::optional<std::tm> local_time(std::time_t time);

}  // namespace pixmoor::platform
