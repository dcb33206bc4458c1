#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <limits>
#include <span>
#include <string>
#include <vector>

namespace pixmoor {

using Bytes = std::vector<std::uint8_t>;

/// Reads a file, or its first `limit` bytes. Throws InputError with the path and the cause.
Bytes read_file(const std::filesystem::path& path,
                std::size_t limit = std::numeric_limits<std::size_t>::max());

/// Writes a temporary file beside `path`, and renames it on commit(), so that a failure leaves an earlier
/// file as it was. Errors name the path and the cause.
class OutputFile {
 public:
  /// What a process that is killed leaves behind. Some file systems leave it either way.
  enum class Remains : std::uint8_t { nothing, hidden_file };

  explicit OutputFile(std::filesystem::path path, Remains remains = Remains::nothing);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::span<const std::uint8_t> bytes);
  void commit();
  /// Keeps the first `bytes` of a hidden file that cannot be finished, and returns where: at its path, or
  /// beside an earlier file as NAME.partial.EXT. Empty if that fails too.
  std::filesystem::path salvage(std::uint64_t bytes) noexcept;
  /// For a library that writes and seeks by itself. Call fail() if it cannot.
  std::FILE* handle() const { return file_; }
  [[noreturn]] void fail(int error) const;

 private:
  std::filesystem::path path_;
  std::filesystem::path destination_;
  std::filesystem::path temporary_;  // empty for a pipe or a device
  std::FILE* file_ = nullptr;
  bool is_nameless_ = false;  // until commit() makes it the temporary file
};

void write_file(const std::filesystem::path& path, std::span<const std::uint8_t> bytes);

inline void write_file(const std::filesystem::path& path, const std::string& text) {
  write_file(path, std::span(reinterpret_cast<const std::uint8_t*>(text.data()), text.size()));
}

/// Throws now what write_file would throw for a missing or read-only folder.
void require_writable(const std::filesystem::path& path);

/// Throws InputError if the output is one of the inputs, by any name.
void require_not_an_input(const std::filesystem::path& output, std::span<const std::filesystem::path> inputs);

/// Such as ".jpg" for "A.JPG".
std::string lowercase_extension(const std::filesystem::path& path);

}  // namespace pixmoor
