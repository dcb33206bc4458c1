#pragma once

#include <filesystem>
#include <string>

#include "pixmoor/installation.h"

namespace pixmoor {

/// The path of a file in the folder of pixmoor's modules; empty if it is not there.
std::filesystem::path find_among_modules(const std::string& file);

}  // namespace pixmoor
