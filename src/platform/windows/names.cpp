#include "platform/names.h"

#include <algorithm>

#include "platform/paths.h"
#include "platform/windows/win32.h"

namespace pixmoor::platform {
namespace {

namespace fs = std::filesystem;

/// `name` is in upper case. Windows 10 takes these for devices in any folder, and with any extension.
bool is_reserved(std::wstring name) {
  name = name.substr(0, name.find(L'.'));
  name.erase(name.find_last_not_of(L' ') + 1);
  constexpr std::wstring_view digits = L"123456789\u00B9\u00B2\u00B3";
  if (name.starts_with(L"COM") || name.starts_with(L"LPT"))
    return name.size() == 4 && digits.find(name[3]) != std::wstring_view::npos;
  return name == L"NUL" || name == L"CON" || name == L"AUX" || name == L"PRN" || name == L"CONIN$" ||
         name == L"CONOUT$";
}

bool is_illegal(wchar_t letter) {
  return letter < L' ' || std::wstring_view(L"<>:\"|?*").find(letter) != std::wstring_view::npos;
}

}  // namespace

// Without LCMAP_LINGUISTIC_CASING, this follows the file system's rules.
fs::path fold_case(const fs::path& path) {
  std::wstring text = path.native();
  const int size = static_cast<int>(text.size());
  LCMapStringEx(LOCALE_NAME_INVARIANT, LCMAP_UPPERCASE, path.c_str(), size, text.data(), size, nullptr,
                nullptr, 0);
  return text;
}

fs::path listed_name(const fs::path& path) {
  WIN32_FIND_DATAW found{};
  HANDLE search = FindFirstFileW(system_path(path).c_str(), &found);
  if (search == INVALID_HANDLE_VALUE) return path.filename();
  FindClose(search);
  return found.cFileName;
}

bool is_hidden(const fs::path& path) {
  const DWORD attributes = GetFileAttributesW(system_path(path).c_str());
  return path.filename().native().starts_with(L'.') ||
         (attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_HIDDEN) != 0);
}

std::string objection_to_name(const fs::path& path) {
  constexpr std::size_t longest_name = 255;
  std::wstring text = fold_case(path).native();
  std::ranges::replace(text, L'\\', L'/');
  // Whoever writes the prefix of devices and pipes means one.
  if (text.starts_with(L"//./")) return {};
  if (text.starts_with(L"//?/")) text.erase(0, 4);
  if (text.find(L':') == 1) text.erase(0, 2);
  if (std::ranges::any_of(text, is_illegal)) return R"(Windows allows none of < > : " | ? * in a name)";
  if (fs::path(text).filename() == L"NUL") return {};
  for (const fs::path& name : fs::path(text)) {
    if (is_reserved(name.native())) return "Windows reserves this name for a device";
    if (name.native().size() > longest_name) return "Windows allows at most 255 characters in a name";
  }
  return {};
}

}  // namespace pixmoor::platform
