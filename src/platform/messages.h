// The parts of error messages that differ between systems.
#pragma once

#include <string>

namespace pixmoor::platform {

/// The cause that an errno stands for.
std::string cause_of(int error);

/// Chooses this system's advice. On Windows all but the drivers comes in pixmoor's package.
const char* advice(const char* on_linux,
                   const char* on_windows = "unpack or install pixmoor's package again");

}  // namespace pixmoor::platform
