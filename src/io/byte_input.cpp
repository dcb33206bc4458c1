#include "io/byte_input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "runtime/fail.h"

namespace pixmoor {
namespace {

[[noreturn]] void fail_to_read(const std::string& path) {
  fail<InputError>("{}: cannot read it: {}", path, std::generic_category().message(errno));
}

}  // namespace

// Without O_NONBLOCK, opening a pipe would wait for its writer.
ByteInput::ByteInput(std::string path, std::function<bool()> should_stop)
    : path_(std::move(path)),
      should_stop_(std::move(should_stop)),
      descriptor_(path_ == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                               : open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status{};
  if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) fail_to_read(path_);
  is_pipe_ = path_ == "-" || !S_ISREG(status.st_mode);
  constexpr int roomy_pipe = 1 << 20;
  if (S_ISFIFO(status.st_mode)) fcntl(descriptor_, F_SETPIPE_SZ, roomy_pipe);
}

ByteInput::~ByteInput() { close(descriptor_); }

std::size_t ByteInput::read_new(std::span<std::uint8_t> target) {
  constexpr int patience_ms = 100;
  while (!should_stop_()) {
    pollfd wanted{descriptor_, POLLIN, 0};
    if (is_pipe_ && poll(&wanted, 1, patience_ms) <= 0) continue;
    const ssize_t count = ::read(descriptor_, target.data(), target.size());
    if (count >= 0) return count;
    if (errno != EAGAIN && errno != EINTR) fail_to_read(path_);
  }
  return 0;
}

std::size_t ByteInput::read_some(std::span<std::uint8_t> target) {
  if (ahead_.empty()) return read_new(target);
  const auto count = std::min(std::ssize(target), std::ssize(ahead_));
  std::copy_n(ahead_.begin(), count, target.begin());
  ahead_.erase(ahead_.begin(), ahead_.begin() + count);
  return count;
}

std::size_t ByteInput::read(std::span<std::uint8_t> target) {
  std::size_t total = 0;
  for (std::size_t count = 1; total < target.size() && count > 0; total += count)
    count = read_some(target.subspan(total));
  return total;
}

std::string ByteInput::peek(std::size_t count) {
  std::vector<std::uint8_t> bytes(count);
  bytes.resize(read(bytes));
  ahead_.insert(ahead_.begin(), bytes.begin(), bytes.end());
  return {bytes.begin(), bytes.end()};
}

}  // namespace pixmoor
