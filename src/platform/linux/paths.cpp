#include "platform/paths.h"

namespace pixmoor {

namespace fs = std::filesystem;

fs::path system_path(const fs::path& path) { return path; }

fs::path absolute_path(const fs::path& path) {
  std::error_code error;
  fs::path whole = fs::absolute(path, error);
  return error ? path : whole;
}

fs::path real_path(const fs::path& path, std::error_code& error) {
  return fs::weakly_canonical(absolute_path(path), error);
}

fs::path path_of_bytes(const std::string& name) { return name; }

fs::file_type type_of(const fs::path& path, std::error_code& error) { return fs::status(path, error).type(); }

bool is_same_file(const fs::path& first, const fs::path& second) {
  std::error_code absent;
  return fs::equivalent(first, second, absent);
}

bool is_link(const fs::path& path) {
  std::error_code absent;
  return fs::is_symlink(path, absent);
}

std::vector<fs::path> entries_of(const fs::path& folder, std::error_code& error) {
  std::vector<fs::path> entries;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
    entries.push_back(entry->path());
  return entries;
}

void make_folders(const fs::path& folder, std::error_code& error) { fs::create_directories(folder, error); }

void remove_entry(const fs::path& path, std::error_code& error) { fs::remove(path, error); }

}  // namespace pixmoor
