// Asks the file system about paths. Use these in place of std::filesystem's operations, which on Windows stop
// at 260 characters, and with MinGW mistake links and network shares. Narrow text is UTF-8.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

namespace pixmoor {

/// The form in which the system, or another library, takes a path of any length.
std::filesystem::path system_path(const std::filesystem::path& path);
std::filesystem::path absolute_path(const std::filesystem::path& path);
/// The absolute path with its links resolved, as far as it exists.
std::filesystem::path real_path(const std::filesystem::path& path, std::error_code& error);
/// A key that is the same for each spelling of a path: the real path, or else the path itself.
std::filesystem::path identity_of(const std::filesystem::path& path);
/// Where a name in a file leads, if relative names start from `folder`.
std::filesystem::path path_from(const std::filesystem::path& folder, const std::filesystem::path& name);
/// A path for a name of unknown encoding. Where names are Unicode, bytes that are not UTF-8 are replaced.
std::filesystem::path path_of_bytes(const std::string& name);
/// The path with forward slashes, as every system reads it.
std::string portable_text(const std::filesystem::path& path);

/// These follow links. An error means that the answer is no.
std::filesystem::file_type type_of(const std::filesystem::path& path, std::error_code& error);
bool path_exists(const std::filesystem::path& path);
bool is_file(const std::filesystem::path& path);
bool is_folder(const std::filesystem::path& path);
bool is_pipe(const std::filesystem::path& path);
bool is_character_device(const std::filesystem::path& path);
/// True for a device, a pipe or a socket, which must be written in place and never replaced.
bool is_special(const std::filesystem::path& path);
bool is_same_file(const std::filesystem::path& first, const std::filesystem::path& second);
/// 0 for anything but a file.
std::uintmax_t size_of_file(const std::filesystem::path& path);
/// True for a symbolic link, or a junction on Windows, whether or not it leads anywhere.
bool is_link(const std::filesystem::path& path);

/// The paths in a folder, in no order.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder, std::error_code& error);
/// Makes a folder and those above it.
void make_folders(const std::filesystem::path& folder, std::error_code& error);
/// Removes a file, a link or an empty folder. It is no error if there is none.
void remove_entry(const std::filesystem::path& path, std::error_code& error);
/// Removes what it can of a folder and its contents, without following links.
void remove_tree(const std::filesystem::path& path);

}  // namespace pixmoor
