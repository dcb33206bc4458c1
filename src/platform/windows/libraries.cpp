#include "platform/libraries.h"

#include <fmt/format.h>

#include <array>

#include "platform/paths.h"
#include "platform/windows/win32.h"

namespace pixmoor::platform {
namespace {

namespace fs = std::filesystem;

thread_local DWORD failure = 0;

HMODULE own_module() {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                     reinterpret_cast<const wchar_t*>(&own_module), &module);
  return module;
}

}  // namespace

std::string library_file(std::string_view name, int version) {
  if (name == "cuda") return "nvcuda.dll";
  if (name == "heif") return "libheif.dll";
  if (name == "OpenCL" || name == "onnxruntime") return fmt::format("{}.dll", name);
  return fmt::format("{}-{}.dll", name, version);
}

std::string module_file(std::string_view name, std::string_view version) {
  return fmt::format("{}-{}.dll", name, version);
}

// The default search would include the current folder, where a DLL may have come with someone's photos.
void* open_library(const std::string& file) {
  const fs::path path = utf16(file);
  const bool is_bare = !path.has_parent_path();
  const fs::path name = is_bare ? path : system_path(path);
  DWORD mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);  // or a missing dependency opens a dialog
  HMODULE library =
      LoadLibraryExW(name.c_str(), nullptr,
                     LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | (is_bare ? 0 : LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR));
  failure = GetLastError();
  SetThreadErrorMode(mode, nullptr);
  return library;
}

void* find_symbol(void* library, const char* name) {
  const FARPROC symbol = GetProcAddress(static_cast<HMODULE>(library), name);
  failure = GetLastError();
  return reinterpret_cast<void*>(symbol);
}

void* find_loaded_symbol(const char* name) { return find_symbol(own_module(), name); }

bool is_loaded(const std::string& file) { return GetModuleHandleW(utf16(file).c_str()) != nullptr; }

std::string library_error() {
  if (failure == ERROR_MOD_NOT_FOUND) return "it, or a DLL that it needs, was not found";
  std::array<wchar_t, 512> text{};
  FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK,
                 nullptr, failure, 0, text.data(), static_cast<DWORD>(text.size()), nullptr);
  return fmt::format("{}(error {})", utf8(text.data()), failure);
}

fs::path own_folder() {
  return identity_of(text_from([](wchar_t* text, DWORD size) {
           return GetModuleFileNameW(own_module(), text, size);
         }))
      .parent_path();
}

}  // namespace pixmoor::platform
