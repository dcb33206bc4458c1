#pragma once

#include <string>

#include "platform/variables.h"

namespace pixmoor {

/// Returns an environment variable's value, or an empty string if it is not set. docs/command-line.md lists
/// every variable that is read.
inline std::string environment(const char* name) { return platform::variable(name).value_or(""); }

/// True if every array must be a driver allocation of its exact size, so that sanitizers can see overruns.
inline bool wants_exact_allocations() { return environment("PIXMOOR_EXACT_ALLOCATIONS") == "1"; }

}  // namespace pixmoor
