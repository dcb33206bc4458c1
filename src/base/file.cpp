#include "base/file.h"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <mutex>
#include <random>
#include <system_error>
#include <utility>

#include "base/batch_steps.h"
#include "base/fail.h"
#include "platform/files.h"
#include "platform/messages.h"
#include "platform/names.h"
#include "platform/paths.h"
#include "platform/process.h"

namespace pixmoor {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_write(const fs::path& path, int error) {
  const std::string message =
      fmt::format("{}: cannot write it: {}", path.string(), platform::cause_of(error));
  if (platform::is_out_of_space(error) || error == EIO) throw ResourceError(message);
  throw InputError(message);
}

// Resolves symbolic links, so that the rename replaces a link's target and the link itself stays.
fs::path destination_of(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = real_path(path, error);
  if (error) fail_to_write(path, error.value());
  return resolved;
}

fs::path key_of(const fs::path& path) { return platform::fold_case(destination_of(path)); }

void require_legal_name(const fs::path& path) {
  if (const std::string objection = platform::objection_to_name(path); !objection.empty())
    fail<InputError>("{}: cannot write it: {}", path.string(), objection);
}

std::mutex batch_mutex;  // guards the batch, its members and its steps
OutputBatch* batch = nullptr;
std::vector<std::function<void()>> batch_steps;

}  // namespace

void fail_to_read(const fs::path& path) {
  fail<InputError>("{}: cannot read it: {}", path.string(), platform::cause_of(errno));
}

Bytes read_file(const fs::path& path, std::size_t limit) {
  const OpenFile file(platform::open_file(path, platform::Opening::read));
  if (!file) fail_to_read(path);
  const std::size_t size = size_of_file(path);
  Bytes bytes;
  // Asking for one byte more than the file's size lets the first read reach the end of the file.
  for (std::size_t step = size == 0 ? 1 << 20 : size + 1;
       bytes.size() < limit && std::feof(file.get()) == 0;) {
    const std::size_t known = bytes.size();
    bytes.resize(known + std::min(step, limit - known));
    bytes.resize(known + std::fread(&bytes[known], 1, bytes.size() - known, file.get()));
    if (std::ferror(file.get()) != 0) fail_to_read(path);
  }
  return bytes;
}

void require_writable(const fs::path& path) {
  require_legal_name(path);
  if (is_special(path)) return;
  const fs::path destination = destination_of(path);
  if (is_folder(destination)) fail_to_write(path, EISDIR);
  if (!platform::is_writable_folder(destination.parent_path())) fail_to_write(path, errno);
}

void require_not_an_input(const fs::path& output, std::span<const fs::path> inputs) {
  for (const fs::path& input : inputs) {
    if (is_same_file(output, input)) {
      fail<InputError>("{}: this output is also an input, and would be lost; write it elsewhere",
                       output.string());
    }
  }
}

OutputFile::OutputFile(fs::path path, Remains remains) : path_(std::move(path)), remains_(remains) {
  require_legal_name(path_);
  if (is_special(path_)) {
    file_ = platform::open_file(path_, platform::Opening::overwrite);
  } else if (destination_ = destination_of(path_); remains == Remains::partial_file) {
    create_partial_file();
  } else {
    temporary_ = destination_.parent_path() /
                 fmt::format(".pixmoor-{}-{:x}.tmp", platform::process_id(), std::random_device()());
    file_ = platform::create_unnamed_file(destination_.parent_path());
    is_unnamed_ = file_ != nullptr;
    if (!is_unnamed_) file_ = platform::open_file(temporary_, platform::Opening::create);
  }
  if (file_ == nullptr) fail(errno);
}

OutputFile::OutputFile(fs::path name, InMemory /*tag*/)
    : path_(std::move(name)), file_(platform::create_memory_file()), remains_(Remains::nothing) {
  if (file_ == nullptr) fail(errno);
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : path_(std::move(other.path_)),
      destination_(std::move(other.destination_)),
      temporary_(std::exchange(other.temporary_, {})),
      file_(std::exchange(other.file_, nullptr)),
      remains_(other.remains_),
      is_unnamed_(other.is_unnamed_),
      is_complete_(other.is_complete_) {}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  const bool is_finished_recording = is_complete_ && remains_ == Remains::partial_file;
  std::error_code ignored;
  if (!temporary_.empty() && !is_finished_recording) remove_entry(temporary_, ignored);
}

void OutputFile::create_partial_file() {
  // The name gets a number if it is taken, so that an earlier interrupted recording is not overwritten.
  for (int number = 1; file_ == nullptr && (number == 1 || errno == EEXIST); ++number) {
    temporary_ = destination_.parent_path() / fmt::format("{}.partial{}{}", destination_.stem().string(),
                                                          number > 1 ? fmt::format("-{}", number) : "",
                                                          destination_.extension().string());
    file_ = platform::open_file(temporary_, platform::Opening::create);
  }
  if (file_ != nullptr) platform::copy_permissions(destination_, temporary_);
}

void OutputFile::write(std::span<const std::uint8_t> bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail(errno);
}

Bytes OutputFile::contents() {
  const std::int64_t size = platform::seek(file_, 0, SEEK_END);
  if (size < 0 || platform::seek(file_, 0, SEEK_SET) < 0) fail(errno);
  Bytes bytes(size);
  if (std::fread(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail(errno);
  return bytes;
}

void OutputFile::commit() {
  if (std::fflush(file_) != 0) fail(errno);
  // Sync before replacing an existing file, since a power cut could otherwise lose both the old and the new
  // one.
  if (path_exists(destination_) && !platform::sync_to_disk(file_)) fail(errno);
  is_complete_ = true;
  if (OutputBatch::adopt(*this)) return;
  close();
  rename_into_place();
}

void OutputFile::close() {
  if (file_ == nullptr) return;
  if (is_unnamed_ && !platform::name_file(file_, temporary_)) fail(errno);
  platform::copy_permissions(destination_, temporary_);
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail(errno);
}

void OutputFile::rename_into_place() {
  if (!temporary_.empty() && !platform::replace_file(temporary_, destination_)) fail(errno);
  temporary_.clear();
}

fs::path OutputFile::salvage(std::uint64_t bytes) noexcept try {
  if (temporary_.empty() || bytes == 0) return {};
  if (!is_complete_) fs::resize_file(system_path(temporary_), bytes);
  const fs::path partial = std::exchange(temporary_, {});
  return !path_exists(destination_) && platform::replace_file(partial, destination_) ? destination_ : partial;
} catch (const std::exception&) {
  return {};
}

void OutputFile::fail(int error) const { fail_to_write(path_, error); }

OutputBatch::OutputBatch() {
  const std::scoped_lock lock(batch_mutex);
  batch = this;
}

OutputBatch::~OutputBatch() {
  const std::scoped_lock lock(batch_mutex);
  batch = nullptr;
  // The last goes first, since its files may lie in a folder that an earlier one made.
  while (!batch_steps.empty()) batch_steps.pop_back();
}

void OutputBatch::hold(const fs::path& path) {
  const std::scoped_lock lock(batch_mutex);
  if (batch != nullptr && !is_special(path)) batch->destinations_.insert(key_of(path));
}

bool OutputBatch::holds(const fs::path& path) {
  const std::scoped_lock lock(batch_mutex);
  return batch != nullptr && !is_special(path) && batch->destinations_.contains(key_of(path));
}

bool OutputBatch::adopt(OutputFile& file) {
  // An unnamed file must stay open, and a process may have only so many open. Further ones get temporary
  // names.
  constexpr std::size_t max_open_files = 200;
  const std::scoped_lock lock(batch_mutex);
  if (batch == nullptr || !batch->destinations_.contains(platform::fold_case(file.destination_)))
    return false;
  if (batch->finished_.size() >= max_open_files) file.close();
  batch->finished_.push_back(std::move(file));
  return true;
}

void OutputBatch::commit() {
  const std::scoped_lock lock(batch_mutex);
  if (batch == nullptr) return;
  // Closing can still fail on a full disk, so every file is closed before the first is renamed.
  for (OutputFile& file : batch->finished_) file.close();
  for (const auto& step : std::exchange(batch_steps, {})) step();
  for (OutputFile& file : batch->finished_) file.rename_into_place();
  batch->finished_.clear();
}

void run_on_commit(const fs::path& path, std::function<void()> step) {
  if (!OutputBatch::holds(path)) return step();
  const std::scoped_lock lock(batch_mutex);
  batch_steps.push_back(std::move(step));
}

void write_file(const fs::path& path, std::span<const std::uint8_t> bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

bool names_standard_output(const std::string& path) { return platform::names_standard_output(path); }

std::string lowercase_extension(const fs::path& path) {
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

}  // namespace pixmoor
