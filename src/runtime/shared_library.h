#pragma once

#include <dlfcn.h>

#include "runtime/fail.h"

// Expands first, since cuda.h renames functions to their current versions with macros.
#define PIXMOOR_SYMBOL_TEXT(name) #name
#define PIXMOOR_DECLARE_FUNCTION(name) decltype(&::name) name = nullptr;
#define PIXMOOR_LOAD_FUNCTION(name) library.load(name, PIXMOOR_SYMBOL_TEXT(name));

namespace pixmoor {

/// A driver or an optional library, loaded at run time. It is never unloaded, since it may keep threads.
class SharedLibrary {
 public:
  SharedLibrary(const char* file, const char* remedy) : file_(file), handle_(dlopen(file, RTLD_NOW)) {
    if (handle_ == nullptr) fail<DeviceError>("{} was not found; {}", file, remedy);
  }

  template <class Function>
  void load(Function& function, const char* name) const {
    load_if_present(function, name);
    if (function == nullptr) fail<DeviceError>("{} lacks {}; update it", file_, name);
  }
  template <class Function>
  void load_if_present(Function& function, const char* name) const {
    function = reinterpret_cast<Function>(dlsym(handle_, name));
  }

 private:
  const char* file_;
  void* handle_;
};

}  // namespace pixmoor
