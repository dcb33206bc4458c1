// A descriptor here is a HANDLE, of which only 32 bits count.
#include "platform/files.h"

#include <fcntl.h>
#include <io.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <vector>

#include "platform/paths.h"
#include "platform/windows/win32.h"

namespace pixmoor::platform {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_at_once = 1 << 20;

bool succeeded(BOOL result) {
  if (result == 0) set_errno();
  return result != 0;
}

std::FILE* stream_on(Handle handle, const char* mode) {
  if (!handle) return nullptr;
  HANDLE released = handle.release();
  const int descriptor = _open_osfhandle(reinterpret_cast<std::intptr_t>(released), _O_NOINHERIT);
  if (descriptor < 0) {
    CloseHandle(released);
    return nullptr;
  }
  std::FILE* file = _fdopen(descriptor, mode);
  if (file == nullptr) _close(descriptor);
  return file;
}

// Unlike FILE_FLAG_DELETE_ON_CLOSE, this can be taken back.
bool delete_on_close(HANDLE handle, bool is_wanted) {
  FILE_DISPOSITION_INFO disposition{static_cast<BOOLEAN>(is_wanted)};
  return succeeded(SetFileInformationByHandle(handle, FileDispositionInfo, &disposition, sizeof disposition));
}

std::FILE* create_doomed_file(const fs::path& folder, DWORD attributes) {
  std::random_device random;
  const fs::path path = folder / (".pixmoor-" + std::to_string(random()) + std::to_string(random()) + ".tmp");
  Handle handle = open_handle(path, GENERIC_READ | GENERIC_WRITE | DELETE, CREATE_NEW, attributes);
  if (!handle) return nullptr;
  if (delete_on_close(handle.get(), true)) return stream_on(std::move(handle), "w+b");
  std::error_code ignored;
  remove_entry(path, ignored);
  return nullptr;
}

}  // namespace

std::FILE* open_file(const fs::path& path, Opening opening) {
  if (opening == Opening::create)
    return stream_on(open_handle(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW, FILE_ATTRIBUTE_NORMAL),
                     "w+b");
  const bool is_read = opening == Opening::read;
  Handle handle =
      open_handle(path, is_read ? GENERIC_READ : GENERIC_WRITE,
                  is_read || is_special(path) ? OPEN_EXISTING : CREATE_ALWAYS, FILE_ATTRIBUTE_NORMAL);
  if (!handle && errno == EACCES) errno = is_folder(path) ? EISDIR : EACCES;
  return stream_on(std::move(handle), is_read ? "rb" : "wb");
}

std::FILE* create_unnamed_file(const fs::path& folder) {
  return create_doomed_file(folder, FILE_ATTRIBUTE_NORMAL);
}

bool name_file(std::FILE* unnamed, const fs::path& path) {
  const std::wstring name = system_path(path).native();
  std::vector<std::byte> bytes(sizeof(FILE_RENAME_INFO) + name.size() * sizeof(wchar_t));
  auto* rename = reinterpret_cast<FILE_RENAME_INFO*>(bytes.data());
  rename->FileNameLength = static_cast<DWORD>(name.size() * sizeof(wchar_t));
  std::ranges::copy(std::as_bytes(std::span(name)), &bytes[offsetof(FILE_RENAME_INFO, FileName)]);
  HANDLE handle = handle_of(unnamed);
  if (!delete_on_close(handle, false)) return false;
  if (succeeded(SetFileInformationByHandle(handle, FileRenameInfo, rename, static_cast<DWORD>(bytes.size()))))
    return true;
  delete_on_close(handle, true);
  return false;
}

// The system keeps a temporary file in memory while there is room.
std::FILE* create_memory_file() { return create_doomed_file(temporary_folder(), FILE_ATTRIBUTE_TEMPORARY); }

fs::path temporary_folder() {
  return text_from([](wchar_t* text, DWORD size) { return GetTempPathW(size, text); });
}

bool sync_to_disk(std::FILE* file) {
  return succeeded(FlushFileBuffers(handle_of(file))) || GetLastError() == ERROR_INVALID_FUNCTION;
}

// Windows has no such call, and its cache writes back within a second anyway.
void begin_writeback(std::FILE* /*file*/) {}

std::int64_t seek(std::FILE* file, std::int64_t offset, int origin) {
  // Seeking in a pipe would seem to succeed.
  if (GetFileType(handle_of(file)) == FILE_TYPE_PIPE) {
    errno = ESPIPE;
    return -1;
  }
  return _fseeki64(file, offset, origin) == 0 ? _ftelli64(file) : -1;
}

bool replace_file(const fs::path& from, const fs::path& to) {
  const fs::path source = system_path(from);
  const fs::path target = system_path(to);
  // Virus scanners and the search index hold a new file open for a moment.
  constexpr DWORD longest_wait_ms = 512;
  for (DWORD wait_ms = 1;; wait_ms *= 2) {
    if (succeeded(MoveFileExW(source.c_str(), target.c_str(), MOVEFILE_REPLACE_EXISTING))) return true;
    if (errno != EACCES && errno != EBUSY) return false;
    if (wait_ms > longest_wait_ms) break;
    Sleep(wait_ms);
  }
  // A file that another program shows is reported as denied.
  errno = is_file(to) && !is_read_only(to) ? EBUSY : EACCES;
  return false;
}

void copy_permissions(const fs::path& earlier, const fs::path& replacement) {
  const fs::path source = system_path(earlier);
  DWORD size = 0;
  GetFileSecurityW(source.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
  std::vector<std::byte> descriptor(size);
  if (size > 0 &&
      GetFileSecurityW(source.c_str(), DACL_SECURITY_INFORMATION, descriptor.data(), size, &size) != 0)
    SetFileSecurityW(system_path(replacement).c_str(), DACL_SECURITY_INFORMATION, descriptor.data());
}

bool is_writable_folder(const fs::path& folder) {
  if (is_file(folder)) {
    errno = ENOTDIR;
    return false;
  }
  return open_handle(folder, FILE_ADD_FILE) != nullptr;
}

bool is_read_only(const fs::path& file) {
  const DWORD attributes = GetFileAttributesW(system_path(file).c_str());
  return attributes != INVALID_FILE_ATTRIBUTES && ((attributes & FILE_ATTRIBUTE_READONLY) != 0 ||
                                                   (!open_handle(file, FILE_WRITE_DATA) && errno == EACCES));
}

bool is_out_of_space(int error) { return error == ENOSPC || error == EFBIG; }

bool names_standard_output(const std::string& path) { return path == "-"; }

// This also bypasses the text mode of standard output, which would change every line feed in a picture.
bool write_unbuffered(std::FILE* file, std::span<const std::uint8_t> bytes) {
  for (DWORD count = 0; !bytes.empty(); bytes = bytes.subspan(count)) {
    const auto size = static_cast<DWORD>(std::min(bytes.size(), most_at_once));
    if (!succeeded(WriteFile(handle_of(file), bytes.data(), size, &count, nullptr))) return false;
  }
  return true;
}

std::int64_t seek_unbuffered(std::FILE* file, std::int64_t offset, int origin) {
  return GetFileType(handle_of(file)) == FILE_TYPE_DISK ? _lseeki64(_fileno(file), offset, origin) : -1;
}

Input open_input(const std::string& path) {
  HANDLE handle = nullptr;
  if (path == "-") {
    succeeded(DuplicateHandle(GetCurrentProcess(), GetStdHandle(STD_INPUT_HANDLE), GetCurrentProcess(),
                              &handle, 0, FALSE, DUPLICATE_SAME_ACCESS));
  } else if (is_folder(utf16(path))) {
    errno = EISDIR;
  } else {
    handle = open_handle(utf16(path), GENERIC_READ, OPEN_EXISTING, FILE_FLAG_SEQUENTIAL_SCAN).release();
  }
  if (handle == nullptr) return {};
  return {HandleToLong(handle), path == "-" || GetFileType(handle) != FILE_TYPE_DISK};
}

std::ptrdiff_t read_input(const Input& input, std::span<std::uint8_t> target,
                          std::chrono::milliseconds timeout) {
  HANDLE handle = LongToHandle(input.descriptor);
  // A pipe cannot be waited for. Asking fails for a file and for a closed pipe, which the read then handles.
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  DWORD waiting = 0;
  for (int turn = 0;
       input.is_pipe && PeekNamedPipe(handle, nullptr, 0, nullptr, &waiting, nullptr) != 0 && waiting == 0;
       ++turn) {
    if (std::chrono::steady_clock::now() >= deadline) {
      errno = EAGAIN;
      return -1;
    }
    // The shell's pipes hold only 4 KiB, so sleeping each time that one is empty would starve the reader.
    constexpr int eager_turns = 200;
    Sleep(turn < eager_turns ? 0 : 1);
  }
  DWORD count = 0;
  const auto size = static_cast<DWORD>(std::min(target.size(), most_at_once));
  if (succeeded(ReadFile(handle, target.data(), size, &count, nullptr))) return count;
  return errno == EPIPE ? 0 : -1;
}

void close_descriptor(int descriptor) { CloseHandle(LongToHandle(descriptor)); }

}  // namespace pixmoor::platform
