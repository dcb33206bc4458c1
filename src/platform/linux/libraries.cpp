#include "platform/libraries.h"

#include <dlfcn.h>
#include <fmt/format.h>

namespace pixmoor::platform {

std::string library_file(std::string_view name, int version) {
  return fmt::format("lib{}.so.{}", name, version);
}

std::string module_file(std::string_view name, std::string_view version) {
  return fmt::format("{}-{}.so", name, version);
}

void* open_library(const std::string& file) { return dlopen(file.c_str(), RTLD_NOW); }

void* find_symbol(void* library, const char* name) { return dlsym(library, name); }

void* find_loaded_symbol(const char* name) { return dlsym(RTLD_DEFAULT, name); }

bool is_loaded(const std::string& file) { return dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr; }

std::string library_error() {
  const char* cause = dlerror();
  return cause != nullptr ? cause : "unknown error";
}

std::filesystem::path own_folder() {
  namespace fs = std::filesystem;
  Dl_info info{};
  std::error_code ignored;
  const bool is_library = dladdr(reinterpret_cast<const void*>(&own_folder), &info) != 0 &&
                          fs::path(info.dli_fname).filename().string().find(".so") != std::string::npos;
  return fs::canonical(is_library ? info.dli_fname : "/proc/self/exe", ignored).parent_path();
}

}  // namespace pixmoor::platform
