// The rules for the names of files, which differ between systems.
#pragma once

#include <filesystem>
#include <string>

namespace pixmoor::platform {

/// A key that is the same for names that differ only in case, where the system takes them for one. Use it to
/// compare names of files that may not exist yet.
std::filesystem::path fold_case(const std::filesystem::path& path);
/// The last part of the path as its folder lists it, or as given if there is no such file.
std::filesystem::path listed_name(const std::filesystem::path& path);
/// True for a name with a leading dot, and for a file that is marked as hidden.
bool is_hidden(const std::filesystem::path& path);
/// Why nothing may be written under this path. Empty if it may. It opens nothing.
std::string objection_to_name(const std::filesystem::path& path);

}  // namespace pixmoor::platform
