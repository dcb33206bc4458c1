#include "platform/paths.h"

#include <cerrno>
#include <cwchar>

#include "platform/windows/win32.h"

namespace pixmoor {
namespace {

namespace fs = std::filesystem;
using platform::Handle;
using platform::last_error;
using platform::open_handle;

// A path that starts so may have 32,767 characters, but must be absolute and normal.
constexpr std::wstring_view extended = LR"(\\?\)";
constexpr std::wstring_view extended_share = LR"(\\?\UNC\)";
constexpr std::wstring_view share = LR"(\\)";
constexpr std::wstring_view device = LR"(\\.\)";

std::wstring without_prefix(const std::wstring& path) {
  if (path.starts_with(extended_share)) return std::wstring(share) + path.substr(extended_share.size());
  const bool has_drive = path.starts_with(extended) && path.find(L':') == extended.size() + 1;
  return has_drive ? path.substr(extended.size()) : path;
}

DWORD attributes_of(const fs::path& path, std::error_code& error) {
  const fs::path name = system_path(path);
  const DWORD attributes = GetFileAttributesW(name.c_str());
  error = attributes == INVALID_FILE_ATTRIBUTES ? last_error() : std::error_code();
  return error ? 0 : attributes;
}

}  // namespace

fs::path absolute_path(const fs::path& path) {
  const std::wstring whole = platform::text_from(
      [&](wchar_t* text, DWORD size) { return GetFullPathNameW(path.c_str(), size, text, nullptr); });
  return whole.empty() ? path : fs::path(without_prefix(whole));
}

fs::path system_path(const fs::path& path) {
  constexpr std::size_t longest_plain = MAX_PATH - 13;  // A folder must leave room for a short name.
  std::wstring whole = absolute_path(path).native();
  if (whole.size() <= longest_plain || whole.starts_with(extended) || whole.starts_with(device)) return whole;
  return whole.starts_with(share) ? std::wstring(extended_share) + whole.substr(share.size())
                                  : std::wstring(extended) + whole;
}

fs::path real_path(const fs::path& path, std::error_code& error) {
  error.clear();
  fs::path whole = absolute_path(path);
  if (whole.native().starts_with(device)) return whole;
  if (const Handle handle = open_handle(whole, 0)) {
    const std::wstring real = platform::text_from(
        [&](wchar_t* text, DWORD size) { return GetFinalPathNameByHandleW(handle.get(), text, size, 0); });
    // Some RAM disks and virtual drives cannot tell.
    return real.empty() ? whole : fs::path(without_prefix(real));
  }
  const fs::path parent = whole.parent_path();
  const bool is_top = !whole.has_relative_path() || !parent.has_root_directory() ||
                      (!parent.has_relative_path() && whole.native().starts_with(share));
  return is_top ? whole : real_path(parent, error) / whole.filename();
}

fs::path path_of_bytes(const std::string& name) { return platform::utf16(name); }

fs::file_type type_of(const fs::path& path, std::error_code& error) {
  error.clear();
  // Opening a pipe would use up its connection.
  if (const std::wstring whole = absolute_path(path).native(); whole.starts_with(device))
    return _wcsnicmp(&whole[device.size()], LR"(pipe\)", 5) == 0 ? fs::file_type::fifo
                                                                 : fs::file_type::character;
  const DWORD attributes = attributes_of(path, error);
  if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 && !open_handle(path, 0))
    error = {errno, std::generic_category()};
  if (error) return error.value() == ENOENT ? fs::file_type::not_found : fs::file_type::none;
  return (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? fs::file_type::directory : fs::file_type::regular;
}

bool is_same_file(const fs::path& first, const fs::path& second) {
  if (is_special(first) || is_special(second)) return false;
  const Handle one = open_handle(first, 0);
  const Handle other = one ? open_handle(second, 0) : nullptr;
  if (!other) return false;
  BY_HANDLE_FILE_INFORMATION a{};
  BY_HANDLE_FILE_INFORMATION b{};
  // Some network drives number every file 0.
  if (GetFileInformationByHandle(one.get(), &a) == 0 || GetFileInformationByHandle(other.get(), &b) == 0 ||
      (a.nFileIndexHigh == 0 && a.nFileIndexLow == 0))
    return identity_of(first) == identity_of(second);
  return a.dwVolumeSerialNumber == b.dwVolumeSerialNumber && a.nFileIndexHigh == b.nFileIndexHigh &&
         a.nFileIndexLow == b.nFileIndexLow;
}

bool is_link(const fs::path& path) {
  if (std::error_code absent; (attributes_of(path, absent) & FILE_ATTRIBUTE_REPARSE_POINT) == 0) return false;
  // The folders of OneDrive are reparse points too, but lead nowhere else.
  const Handle handle =
      open_handle(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT);
  FILE_ATTRIBUTE_TAG_INFO info{};
  return !handle ||
         GetFileInformationByHandleEx(handle.get(), FileAttributeTagInfo, &info, sizeof info) == 0 ||
         info.ReparseTag == 0 || IsReparseTagNameSurrogate(info.ReparseTag) != 0;
}

std::vector<fs::path> entries_of(const fs::path& folder, std::error_code& error) {
  error.clear();
  std::vector<fs::path> entries;
  const fs::path pattern = system_path(folder / "*");
  WIN32_FIND_DATAW found{};
  HANDLE search = FindFirstFileW(pattern.c_str(), &found);
  if (search == INVALID_HANDLE_VALUE) {
    // An empty drive lacks even the entries of dots.
    if (GetLastError() != ERROR_FILE_NOT_FOUND) error = last_error();
    return entries;
  }
  const std::unique_ptr<void, decltype(&FindClose)> owner(search, FindClose);
  do {
    if (const std::wstring_view name = found.cFileName; name != L"." && name != L"..")
      entries.push_back(folder / name);
  } while (FindNextFileW(search, &found) != 0);
  if (GetLastError() != ERROR_NO_MORE_FILES) error = last_error();
  return entries;
}

void make_folders(const fs::path& folder, std::error_code& error) {
  error.clear();
  if (is_folder(folder)) return;
  const fs::path whole = absolute_path(folder);
  if (const fs::path parent = whole.parent_path();
      parent.has_relative_path() && parent.native().size() < whole.native().size())
    make_folders(parent, error);
  if (error) return;
  const fs::path name = system_path(whole);
  if (CreateDirectoryW(name.c_str(), nullptr) != 0) return;
  if (const std::error_code cause = last_error(); !is_folder(whole)) error = cause;
}

void remove_entry(const fs::path& path, std::error_code& error) {
  const fs::path name = system_path(path);
  const bool is_directory = (attributes_of(path, error) & FILE_ATTRIBUTE_DIRECTORY) != 0;
  if (!error && (is_directory ? RemoveDirectoryW(name.c_str()) : DeleteFileW(name.c_str())) == 0)
    error = last_error();
  if (error.value() == ENOENT) error.clear();
}

}  // namespace pixmoor
