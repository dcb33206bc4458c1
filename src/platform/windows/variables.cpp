// The process's own variables are used. The C library has only a copy, which .NET does not update.
#include "platform/variables.h"

#include "platform/windows/win32.h"

namespace pixmoor::platform {

std::optional<std::string> variable(const char* name) {
  const std::wstring key = utf16(name);
  if (GetEnvironmentVariableW(key.c_str(), nullptr, 0) == 0) return std::nullopt;
  return utf8(
      text_from([&](wchar_t* text, DWORD size) { return GetEnvironmentVariableW(key.c_str(), text, size); }));
}

void set_variable(const char* name, const std::optional<std::string>& value) {
  _wputenv_s(utf16(name).c_str(), utf16(value.value_or("")).c_str());
  // The C library takes an empty value for none.
  if (value && value->empty()) SetEnvironmentVariableW(utf16(name).c_str(), L"");
}

std::filesystem::path cache_folder() { return utf16(variable("LOCALAPPDATA").value_or("")); }

}  // namespace pixmoor::platform
