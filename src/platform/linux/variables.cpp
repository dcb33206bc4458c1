#include "platform/variables.h"

#include <cstdlib>

namespace pixmoor::platform {

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

void set_variable(const char* name, const std::optional<std::string>& value) {
  value ? setenv(name, value->c_str(), 1) : unsetenv(name);
}

std::filesystem::path cache_folder() {
  if (std::string cache = variable("XDG_CACHE_HOME").value_or(""); !cache.empty()) return cache;
  const std::filesystem::path home = variable("HOME").value_or("");
  return home.empty() ? home : home / ".cache";
}

}  // namespace pixmoor::platform
