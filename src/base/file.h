// Reading whole files, and replacing files atomically by writing a temporary file and renaming it.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>
#include "pixmoor/output_files.h"

namespace pixmoor {

using Bytes = std::vector<std::uint8_t>;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

/// Throws InputError with the path and the cause that errno holds.
[[noreturn]] void fail_to_read(const std::filesystem::path& path);

/// Reads a file, or its first `limit` bytes. Throws InputError with the path and the cause.
Bytes read_file(const std::filesystem::path& path,
                std::size_t limit = std::numeric_limits<std::size_t>::max());

/// Writes a temporary file beside `path`, and renames it on commit(), so that a failure leaves an earlier
/// file as it was. Errors name the path and the cause.
class OutputFile {
 public:
  /// What is left on disk if the process is killed before commit(). A video recording cannot be made again,
  /// so it is written visibly as NAME.partial.EXT. With `nothing`, a file system that lacks unnamed files
  /// still leaves a hidden temporary one.
  enum class Remains : std::uint8_t { nothing, partial_file };

  explicit OutputFile(std::filesystem::path path, Remains remains = Remains::nothing);
  struct InMemory {};
  /// A file that is never committed, but read back by contents(). `name` is for errors.
  OutputFile(std::filesystem::path name, InMemory tag);
  OutputFile(OutputFile&& other) noexcept;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::span<const std::uint8_t> bytes);
  /// Puts the file in its place, or hands it to the OutputBatch that holds its path.
  void commit();
  Bytes contents();
  /// Keeps the first `bytes` of a partial file that cannot be finished, and returns its path. That is the
  /// final path, or the partial name if a file already exists there. The result is empty if this fails too.
  std::filesystem::path salvage(std::uint64_t bytes) noexcept;
  /// The stream, for a library that writes and seeks by itself. Call fail() if the library's write fails.
  std::FILE* handle() const { return file_; }
  [[noreturn]] void fail(int error) const;

 private:
  friend class OutputBatch;
  void create_partial_file();
  void close();
  void rename_into_place();

  std::filesystem::path path_;
  std::filesystem::path destination_;
  std::filesystem::path temporary_;  // empty for a pipe or a device
  std::FILE* file_ = nullptr;
  Remains remains_;
  /// True if the file was created without a name. close() then links it as `temporary_`.
  bool is_unnamed_ = false;
  bool is_complete_ = false;
};

/// Returns, for example, ".jpg" for "A.JPG".
std::string lowercase_extension(const std::filesystem::path& path);

}  // namespace pixmoor
