// Environment variables, as UTF-8.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace pixmoor::platform {

std::optional<std::string> variable(const char* name);
/// Sets a variable, or removes it if there is no value.
void set_variable(const char* name, const std::optional<std::string>& value);

/// Where this user's programs keep their caches; empty if that is not known.
std::filesystem::path cache_folder();

}  // namespace pixmoor::platform
