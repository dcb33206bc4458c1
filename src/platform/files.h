// Files, pipes and terminals. A function that fails sets errno.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string>

namespace pixmoor::platform {

enum class Opening : std::uint8_t { read, overwrite, create };

/// Returns null on failure. `Opening::create` fails if the file exists. Child processes do not inherit the
/// file.
std::FILE* open_file(const std::filesystem::path& path, Opening opening);
/// Creates a file without a name in that folder, which vanishes with the process unless name_file links it to
/// a path. Returns null if the file system does not support that.
std::FILE* create_unnamed_file(const std::filesystem::path& folder);
bool name_file(std::FILE* unnamed, const std::filesystem::path& path);
/// Creates a file that lies in memory, and vanishes when it is closed. Returns null on failure.
std::FILE* create_memory_file();
std::filesystem::path temporary_folder();
/// Waits until the data that has been flushed is on the disk.
bool sync_to_disk(std::FILE* file);
/// Has the system start to write what has been flushed, so that a later sync_to_disk has less to wait for.
void begin_writeback(std::FILE* file);
/// Returns the new position, or -1.
std::int64_t seek(std::FILE* file, std::int64_t offset, int origin);
/// Renames a file atomically, whether or not `to` exists.
bool replace_file(const std::filesystem::path& from, const std::filesystem::path& to);
/// Gives a replacement the access rights of the earlier file, if there is one.
void copy_permissions(const std::filesystem::path& earlier, const std::filesystem::path& replacement);
bool is_writable_folder(const std::filesystem::path& folder);
/// True if the file exists and is marked read-only, even for a user who could override that, or if this user
/// may not write it.
bool is_read_only(const std::filesystem::path& file);

/// True for the errno of a full disk, a quota or a limit on file size.
bool is_out_of_space(int error);

bool names_standard_output(const std::string& path);

// These two bypass the FILE's buffer and use its descriptor.
bool write_unbuffered(std::FILE* file, std::span<const std::uint8_t> bytes);
std::int64_t seek_unbuffered(std::FILE* file, std::int64_t offset, int origin);

struct Input {
  int descriptor = -1;  ///< Negative on failure.
  bool is_pipe = false;
};

/// Opens a file or pipe for reading, without waiting for a pipe's writer. The path "-" means standard input.
Input open_input(const std::string& path);
/// Returns the number of bytes read, 0 at the end, or -1. errno is EAGAIN if nothing arrived within
/// `timeout`.
std::ptrdiff_t read_input(const Input& input, std::span<std::uint8_t> target,
                          std::chrono::milliseconds timeout);
void close_descriptor(int descriptor);

}  // namespace pixmoor::platform
