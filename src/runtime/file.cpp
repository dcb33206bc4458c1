#include "runtime/file.h"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>
#include <utility>

#include "platform/files.h"
#include "platform/process.h"
#include "runtime/fail.h"

namespace pixmoor {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

[[noreturn]] void fail_to_write(const fs::path& path, int error) {
  const std::string message =
      fmt::format("{}: cannot write it: {}", path.string(), std::generic_category().message(error));
  if (error == ENOSPC || error == EDQUOT || error == EFBIG || error == EIO) throw ResourceError(message);
  throw InputError(message);
}

// Such as /dev/stdout or a pipe, which must be written and never replaced.
bool is_special(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

// A link is followed, so that it stays a link.
fs::path destination_of(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) fail_to_write(path, error.value());
  return resolved;
}

}  // namespace

Bytes read_file(const fs::path& path, std::size_t limit) {
  const auto fail_to_read = [&] {
    fail<InputError>("{}: cannot read it: {}", path.string(), std::generic_category().message(errno));
  };
  const File file(platform::open_file(path, platform::Opening::read));
  if (!file) fail_to_read();
  std::error_code unknown_size;
  const std::size_t size = fs::file_size(path, unknown_size);
  Bytes bytes;
  // One more than the size, so that the first read meets the end.
  for (std::size_t step = unknown_size ? 1 << 20 : size + 1;
       bytes.size() < limit && std::feof(file.get()) == 0;) {
    const std::size_t known = bytes.size();
    bytes.resize(known + std::min(step, limit - known));
    bytes.resize(known + std::fread(&bytes[known], 1, bytes.size() - known, file.get()));
    if (std::ferror(file.get()) != 0) fail_to_read();
  }
  return bytes;
}

void require_writable(const fs::path& path) {
  if (is_special(path)) return;
  const fs::path destination = destination_of(path);
  std::error_code ignored;
  if (fs::is_directory(destination, ignored)) fail_to_write(path, EISDIR);
  if (!platform::is_writable_folder(destination.parent_path())) fail_to_write(path, errno);
}

void require_not_an_input(const fs::path& output, std::span<const fs::path> inputs) {
  for (const fs::path& input : inputs) {
    std::error_code absent;
    if (fs::equivalent(output, input, absent)) {
      fail<InputError>("{}: this output is also an input, and would be lost; write it elsewhere",
                       output.string());
    }
  }
}

OutputFile::OutputFile(fs::path path, Remains remains) : path_(std::move(path)) {
  if (is_special(path_)) {
    file_ = platform::open_file(path_, platform::Opening::overwrite);
  } else {
    destination_ = destination_of(path_);
    temporary_ = destination_.parent_path() /
                 fmt::format(".pixmoor-{}-{:x}.tmp", platform::process_id(), std::random_device()());
    if (remains == Remains::nothing) file_ = platform::create_nameless_file(destination_.parent_path());
    is_nameless_ = file_ != nullptr;
    if (!is_nameless_) file_ = platform::open_file(temporary_, platform::Opening::create);
  }
  if (file_ == nullptr) fail(errno);
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void OutputFile::write(std::span<const std::uint8_t> bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail(errno);
}

void OutputFile::commit() {
  if (std::fflush(file_) != 0) fail(errno);
  std::error_code absent;
  const fs::file_status earlier = fs::status(destination_, absent);
  // Or a power cut could lose both.
  if (!absent && !platform::reach_disk(file_)) fail(errno);
  if (is_nameless_ && !platform::name_file(file_, temporary_)) fail(errno);
  if (!absent) fs::permissions(temporary_, earlier.permissions() & fs::perms::all, absent);
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail(errno);
  if (!temporary_.empty() && !platform::replace_file(temporary_, destination_)) fail(errno);
  temporary_.clear();
}

fs::path OutputFile::salvage(std::uint64_t bytes) noexcept try {
  if (temporary_.empty() || bytes == 0) return {};
  fs::resize_file(temporary_, bytes);
  fs::path kept = destination_;
  for (int i = 1; fs::exists(kept); ++i) {
    kept.replace_filename(fmt::format("{}.partial{}{}", destination_.stem().string(),
                                      i > 1 ? fmt::format("-{}", i) : "", destination_.extension().string()));
  }
  fs::rename(temporary_, kept);
  temporary_.clear();
  return kept;
} catch (const std::exception&) {
  return {};
}

void OutputFile::fail(int error) const { fail_to_write(path_, error); }

void write_file(const fs::path& path, std::span<const std::uint8_t> bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

std::string lowercase_extension(const fs::path& path) {
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

}  // namespace pixmoor
