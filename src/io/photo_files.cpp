#include "io/photo_files.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <set>

#include "runtime/fail.h"
#include "runtime/file.h"
#include "runtime/parallel.h"

namespace pixmoor {
namespace {

namespace fs = std::filesystem;

bool has_extension(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::find(extensions, lowercase_extension(path)) != extensions.end();
}

PhotoFiles list_folder(const fs::path& folder) {
  PhotoFiles found;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    std::error_code ignored;
    if (path.filename().string().starts_with('.') || entry->is_directory(ignored) ||
        entry->is_other(ignored)) {
      continue;
    }
    if (has_extension(path, {".jpg", ".jpeg", ".jpe", ".jfif", ".png"})) {
      found.photos.push_back(path);
    } else if (has_extension(path, {".tif", ".tiff", ".heic", ".heif", ".avif", ".webp", ".jxl", ".bmp",
                                    ".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2"})) {
      found.other_formats.push_back(path);
    }
  }
  if (error) fail<InputError>("{}: cannot read the folder: {}", folder.string(), error.message());
  if (found.photos.empty()) fail<InputError>("{}: the folder has no JPEG or PNG files", folder.string());
  std::ranges::sort(found.photos);
  std::ranges::sort(found.other_formats);
  return found;
}

}  // namespace

PhotoFiles find_photo_files(std::span<const fs::path> files_or_folders) {
  PhotoFiles all;
  std::set<fs::path> seen;
  const auto add = [&](std::vector<fs::path>& list, const fs::path& path) {
    std::error_code error;
    const fs::path identity = fs::canonical(path, error);
    if (seen.insert(error ? path : identity).second) list.push_back(path);
  };
  for (const fs::path& path : files_or_folders) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) fail<InputError>("{}: cannot read it: {}", path.string(), error.message());
    const PhotoFiles found = fs::is_directory(status) ? list_folder(path) : PhotoFiles{{path}, {}};
    for (const fs::path& photo : found.photos) add(all.photos, photo);
    for (const fs::path& other : found.other_formats) add(all.other_formats, other);
  }
  return all;
}

std::vector<Photo> read_photos(std::span<const fs::path> files) {
  const int count = static_cast<int>(files.size());
  std::vector<Photo> photos(count);
  std::vector<std::exception_ptr> errors(count);
  std::atomic<int> a_bad_file = count;
  parallel_for(count, [&](int i) {
    if (i > a_bad_file) return;
    try {
      photos[i] = read_photo(files[i]);
    } catch (const std::exception&) {
      errors[i] = std::current_exception();
      a_bad_file = i;
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
  return photos;
}

}  // namespace pixmoor
