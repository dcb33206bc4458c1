#include "base/module.h"

#include "base/fail.h"
#include "platform/libraries.h"
#include "platform/paths.h"

namespace pixmoor {

std::filesystem::path find_among_modules(const std::string& file) {
  static const std::filesystem::path own = platform::own_folder();
  // These are the modules' folder relative to the library, the command, the Python extension, and a .NET
  // application, whose files all lie in one folder.
  for (const char* folder :
       {"pixmoor", "../lib/pixmoor", (PIXMOOR_LIBRARY_FOLDER "/pixmoor"), "lib/pixmoor", "."}) {
    std::filesystem::path path = own / folder / file;
    if (path_exists(path)) return path;
  }
  return {};
}

bool has_module(std::string_view name) {
  return !find_among_modules(platform::module_file(name, PIXMOOR_VERSION)).empty();
}

// The file's name includes pixmoor's version, since a module shares C++ types with the library.
const void* load_module(std::string_view name) {
  const std::string file = platform::module_file(name, PIXMOOR_VERSION);
  const std::filesystem::path path = find_among_modules(file);
  if (path.empty()) fail<InputError>("the module {} was not built or installed", file);
  void* library = platform::open_library(path.string());
  void* entry = library != nullptr ? platform::find_symbol(library, "pixmoor_module") : nullptr;
  if (entry == nullptr) fail<InputError>("{}", platform::library_error());
  return entry;
}

}  // namespace pixmoor
