// The part of paths.h that is the same on every system.
#include "platform/paths.h"

#include <algorithm>

namespace pixmoor {
namespace {

namespace fs = std::filesystem;

fs::file_type type_of(const fs::path& path) {
  std::error_code ignored;
  return pixmoor::type_of(path, ignored);
}

}  // namespace

fs::path identity_of(const fs::path& path) {
  std::error_code error;
  fs::path real = real_path(path, error);
  return error ? path : real;
}

// MinGW's operator/ would put the folder's drive before a network share.
fs::path path_from(const fs::path& folder, const fs::path& name) {
  return name.has_root_directory() ? name : folder / name;
}

std::string portable_text(const fs::path& path) {
  std::string text = path.string();
  std::ranges::replace(text, static_cast<char>(fs::path::preferred_separator), '/');
  return text;
}

bool path_exists(const fs::path& path) { return fs::exists(fs::file_status(type_of(path))); }

bool is_file(const fs::path& path) { return type_of(path) == fs::file_type::regular; }

bool is_folder(const fs::path& path) { return type_of(path) == fs::file_type::directory; }

bool is_pipe(const fs::path& path) { return type_of(path) == fs::file_type::fifo; }

bool is_character_device(const fs::path& path) { return type_of(path) == fs::file_type::character; }

bool is_special(const fs::path& path) { return fs::is_other(fs::file_status(type_of(path))); }

std::uintmax_t size_of_file(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t bytes = is_file(path) ? fs::file_size(system_path(path), error) : 0;
  return error ? 0 : bytes;
}

void remove_tree(const fs::path& path) {
  std::error_code ignored;
  if (!is_link(path)) {
    for (const fs::path& entry : entries_of(path, ignored)) remove_tree(entry);
  }
  remove_entry(path, ignored);
}

}  // namespace pixmoor
