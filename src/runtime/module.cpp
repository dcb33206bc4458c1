#include "runtime/module.h"

#include <dlfcn.h>

#include <filesystem>

#include "runtime/fail.h"

namespace pixmoor {
namespace {

namespace fs = std::filesystem;

/// Of the library or program that holds this code.
fs::path own_folder() {
  Dl_info info{};
  std::error_code ignored;
  const bool is_library = dladdr(reinterpret_cast<const void*>(&own_folder), &info) != 0 &&
                          fs::path(info.dli_fname).filename().string().find(".so") != std::string::npos;
  return fs::canonical(is_library ? info.dli_fname : "/proc/self/exe", ignored).parent_path();
}

}  // namespace

// The name has the version, since a module shares C++ types with the rest.
const void* load_module(std::string_view name) {
  const std::string file = fmt::format("pixmoor/{}-{}.so", name, PIXMOOR_VERSION);
  for (const char* folder : {".", "../lib", PIXMOOR_LIBRARY_FOLDER}) {
    const fs::path path = own_folder() / folder / file;
    std::error_code ignored;
    if (!fs::exists(path, ignored)) continue;
    void* handle = dlopen(path.c_str(), RTLD_NOW);
    void* entry = handle != nullptr ? dlsym(handle, "pixmoor_module") : nullptr;
    if (entry == nullptr) fail<InputError>("{}", dlerror());
    return entry;
  }
  fail<InputError>("lib/{} was not built or installed", file);
}

}  // namespace pixmoor
