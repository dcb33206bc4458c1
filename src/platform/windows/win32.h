// What the sources for Windows share: text, errors and handles.
#pragma once

#include <io.h>
#include <windows.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

namespace pixmoor::platform {

std::wstring utf16(std::string_view text);
std::string utf8(std::wstring_view text);

/// Sets errno to what is nearest to the thread's last error.
void set_errno();
/// Sets errno so, and returns it.
std::error_code last_error();

inline HANDLE handle_of(std::FILE* file) {
  return reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(file)));  // NOLINT(performance-no-int-to-ptr)
}

struct CloseWithSystem {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, CloseWithSystem>;

/// Opens a file or a folder so that others may still read, write and rename it, as on other systems. On
/// failure it returns null and sets errno.
Handle open_handle(const std::filesystem::path& path, DWORD access, DWORD disposition = OPEN_EXISTING,
                   DWORD flags = FILE_FLAG_BACKUP_SEMANTICS);

/// Calls a function such as GetTempPathW, which fills a buffer, or says how large it must be.
template <class Fill>
std::wstring text_from(const Fill& fill) {
  for (std::wstring text(MAX_PATH, L'\0');; text.resize(2 * text.size())) {
    const DWORD length = fill(text.data(), static_cast<DWORD>(text.size()));
    if (length < text.size()) return text.substr(0, length);
  }
}

}  // namespace pixmoor::platform
