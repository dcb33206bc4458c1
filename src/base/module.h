#pragma once

#include <filesystem>
#include <string>

#include "pixmoor/installation.h"

namespace pixmoor {

/// The path of a file in the folder of pixmoor's modules; empty if it is not there.
std::filesystem::path find_among_modules(const std::string& file);
bool has_module(std::string_view name);

}  // namespace pixmoor
