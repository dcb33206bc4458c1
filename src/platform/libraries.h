// Libraries that are loaded at run time. Each module has its own copy of this code.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace pixmoor::platform {

/// The file of a system library, such as "libcuda.so.1" for ("cuda", 1).
std::string library_file(std::string_view name, int version);
/// The file of a module, such as "dicom-1.0.0.so".
std::string module_file(std::string_view name, std::string_view version);

/// Returns null on failure. A library is never unloaded, since it may have started threads.
void* open_library(const std::string& file);
/// Returns null if the library lacks the symbol.
void* find_symbol(void* library, const char* name);
/// Looks in the program, and in the libraries that the calling module has loaded.
void* find_loaded_symbol(const char* name);
bool is_loaded(const std::string& file);
/// The reason why open_library or find_symbol has just failed.
std::string library_error();

/// The folder of the program, library or module that holds this code.
std::filesystem::path own_folder();

}  // namespace pixmoor::platform
