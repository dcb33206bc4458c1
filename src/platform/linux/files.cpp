#include "platform/files.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace pixmoor::platform {
namespace {

std::string link_to(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

}  // namespace

std::FILE* open_file(const std::filesystem::path& path, Opening opening) {
  constexpr std::array modes{"rbe", "wbe", "w+bxe"};
  return std::fopen(path.c_str(), modes.at(static_cast<std::size_t>(opening)));
}

std::FILE* create_unnamed_file(const std::filesystem::path& folder) {
  const int descriptor = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
  if (descriptor < 0) return nullptr;
  // name_file links the file through /proc, so it is of no use where /proc is not mounted.
  std::FILE* file = access(link_to(descriptor).c_str(), F_OK) == 0 ? fdopen(descriptor, "w+b") : nullptr;
  if (file == nullptr) close(descriptor);
  return file;
}

bool name_file(std::FILE* unnamed, const std::filesystem::path& path) {
  return linkat(AT_FDCWD, link_to(fileno(unnamed)).c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

std::FILE* create_memory_file() {
  const int descriptor = memfd_create("pixmoor", MFD_CLOEXEC);
  if (descriptor < 0) return nullptr;
  std::FILE* file = fdopen(descriptor, "w+b");
  if (file == nullptr) close(descriptor);
  return file;
}

std::filesystem::path temporary_folder() {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
  return error ? "/tmp" : folder;
}

bool sync_to_disk(std::FILE* file) { return fdatasync(fileno(file)) == 0 || errno == EINVAL; }

void begin_writeback(std::FILE* file) { sync_file_range(fileno(file), 0, 0, SYNC_FILE_RANGE_WRITE); }

std::int64_t seek(std::FILE* file, std::int64_t offset, int origin) {
  return fseeko(file, offset, origin) == 0 ? ftello(file) : -1;
}

bool replace_file(const std::filesystem::path& from, const std::filesystem::path& to) {
  return std::rename(from.c_str(), to.c_str()) == 0;
}

void copy_permissions(const std::filesystem::path& earlier, const std::filesystem::path& replacement) {
  struct stat status{};
  if (stat(earlier.c_str(), &status) == 0) chmod(replacement.c_str(), status.st_mode & ACCESSPERMS);
}

bool is_writable_folder(const std::filesystem::path& folder) {
  return access((folder / "").c_str(), W_OK) == 0;
}

bool is_read_only(const std::filesystem::path& file) {
  struct stat status{};
  return stat(file.c_str(), &status) == 0 &&
         ((status.st_mode & S_IWUSR) == 0 || access(file.c_str(), W_OK) != 0);
}

bool is_out_of_space(int error) { return error == ENOSPC || error == EDQUOT || error == EFBIG; }

bool names_standard_output(const std::string& path) { return path == "-" || path == "/dev/stdout"; }

bool write_unbuffered(std::FILE* file, std::span<const std::uint8_t> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(fileno(file), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    bytes = bytes.subspan(std::max<ssize_t>(count, 0));
  }
  return true;
}

std::int64_t seek_unbuffered(std::FILE* file, std::int64_t offset, int origin) {
  return lseek(fileno(file), offset, origin);
}

Input open_input(const std::string& path) {
  const int descriptor = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status{};
  if (descriptor < 0 || fstat(descriptor, &status) != 0) return {};
  constexpr int roomy_pipe = 1 << 20;
  if (S_ISFIFO(status.st_mode)) fcntl(descriptor, F_SETPIPE_SZ, roomy_pipe);
  return {descriptor, path == "-" || !S_ISREG(status.st_mode)};
}

std::ptrdiff_t read_input(const Input& input, std::span<std::uint8_t> target,
                          std::chrono::milliseconds timeout) {
  pollfd wanted{input.descriptor, POLLIN, 0};
  const bool has_bytes = !input.is_pipe || poll(&wanted, 1, static_cast<int>(timeout.count())) > 0;
  const ssize_t count = has_bytes ? read(input.descriptor, target.data(), target.size()) : -1;
  if (!has_bytes || (count < 0 && errno == EINTR)) errno = EAGAIN;
  return count;
}

void close_descriptor(int descriptor) { close(descriptor); }

}  // namespace pixmoor::platform
