#include "io/photo_files.h"

#include <algorithm>
#include <set>

#include "io/file_kind.h"
#include "runtime/fail.h"
#include "runtime/first_error.h"

namespace pixmoor {
namespace {

namespace fs = std::filesystem;

// A file that is named as a photo counts as one, so that an error says what is wrong with it.
FileKind kind_in_folder(const fs::path& path) {
  constexpr std::array photo_extensions{".jpg", ".jpeg", ".jpe",  ".jfif", ".png",
                                        ".tif", ".tiff", ".heic", ".heif"};
  const std::string extension = lowercase_extension(path);
  if (extension == ".thm") return FileKind::unknown;  // a camera's thumbnail of a video
  Bytes start;
  try {
    start = read_file(path, signature_bytes);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the name decides
  }
  const FileKind kind = kind_of(path, start);
  const bool is_named_as_photo = std::ranges::find(photo_extensions, extension) != photo_extensions.end();
  return kind == FileKind::unknown && is_named_as_photo ? FileKind::jpeg : kind;
}

PhotoFiles list_folder(const fs::path& folder) {
  PhotoFiles found;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    std::error_code ignored;
    if (path.filename().string().starts_with('.') || entry->is_directory(ignored) || entry->is_other(ignored))
      continue;
    const FileKind kind = kind_in_folder(path);
    if (refusal_of(kind).empty()) {
      found.photos.push_back(path);
      if (found.photos.size() > max_photos)
        fail<InputError>("{}: it holds more than {} photos, which is the limit", folder.string(), max_photos);
    } else if (kind != FileKind::unknown) {
      found.refused.emplace_back(path, refusal_of(kind));
    }
  }
  if (error) fail<InputError>("{}: cannot read the folder: {}", folder.string(), error.message());
  std::ranges::sort(found.photos);
  std::ranges::sort(found.refused);
  if (!found.photos.empty()) return found;
  if (!found.refused.empty())
    fail<InputError>("{}: {}", found.refused[0].first.string(), found.refused[0].second);
  fail<InputError>("{}: the folder has no JPEG, PNG, TIFF or HEIC files", folder.string());
}

}  // namespace

void require_photo_count(std::size_t count) {
  if (count > max_photos) fail<InputError>("there are more than {} photos, which is the limit", max_photos);
}

PhotoFiles find_photo_files(std::span<const fs::path> files_or_folders) {
  PhotoFiles all;
  std::set<fs::path> seen;
  const auto is_new = [&](const fs::path& path) {
    std::error_code error;
    const fs::path identity = fs::canonical(path, error);
    return seen.insert(error ? path : identity).second;
  };
  for (const fs::path& path : files_or_folders) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) fail<InputError>("{}: cannot read it: {}", path.string(), error.message());
    const PhotoFiles found = fs::is_directory(status) ? list_folder(path) : PhotoFiles{{path}, {}};
    std::ranges::copy_if(found.photos, std::back_inserter(all.photos), is_new);
    require_photo_count(all.photos.size());
    std::ranges::copy_if(found.refused, std::back_inserter(all.refused), is_new,
                         [](const auto& one) { return one.first; });
  }
  return all;
}

std::vector<Photo> read_photos(std::span<const fs::path> files) {
  const int count = static_cast<int>(files.size());
  std::vector<Photo> photos(count);
  parallel_to_first_error(count, [&](int i) { photos[i] = read_photo(files[i]); });
  return photos;
}

}  // namespace pixmoor
