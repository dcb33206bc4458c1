#include "io/image/photo_files.h"

#include <algorithm>

#include "base/fail.h"
#include "base/first_error.h"
#include "base/warn.h"
#include "io/image/image_reader.h"
#include "io/image/raw_twins.h"
#include "io/natural_order.h"
#include "io/provenance.h"
#include "platform/names.h"
#include "platform/paths.h"

namespace pixmoor {
namespace {

namespace fs = std::filesystem;

bool is_video_file(const fs::path& path) {
  constexpr std::size_t video_signature_bytes = 512;
  if (is_named_as_photo(path) || !is_file(path)) return false;
  const Bytes start = read_file(path, video_signature_bytes);
  return kind_of(path, start) == FileKind::unknown && (is_video(start) || is_named_as_video(path));
}

/// The reason to refuse a file, judged by its first bytes. Empty if it may be readable.
std::string refusal_by_start(const fs::path& path) try {
  readable_kind(path, read_file(path, signature_bytes));
  return {};
} catch (const InputError& error) {
  return reason_in(error, path);
}

/// The files that are pictures or are named as such, in natural order.
std::vector<fs::path> pictures_in(const fs::path& folder) {
  std::vector<std::pair<std::string, fs::path>> by_key;
  std::error_code error;
  for (const fs::path& path : entries_of(folder, error)) {
    if (platform::is_hidden(path) || is_folder(path) || is_special(path)) continue;
    if (lowercase_extension(path) == ".thm") continue;  // a camera's thumbnail of a video
    if (is_named_as_photo(path) || peek_kind(path) != FileKind::unknown)
      by_key.emplace_back(natural_order_key(path), path);
  }
  if (error) fail<InputError>("{}: cannot read the folder: {}", folder.string(), error.message());
  std::ranges::sort(by_key);
  std::vector<fs::path> pictures;
  for (auto& [key, path] : by_key) pictures.push_back(std::move(path));
  return pictures;
}

/// Moves each photo whose entry in `reasons` is not empty to `files.refused`.
void refuse(PhotoFiles& files, const std::vector<std::string>& reasons) {
  std::vector<fs::path> kept;
  for (std::size_t i = 0; i < reasons.size(); ++i) {
    reasons[i].empty() ? kept.push_back(files.photos[i])
                       : files.refused.push_back({files.photos[i], reasons[i]});
  }
  files.photos = std::move(kept);
}

// Refuses pictures that pixmoor made of other photos. If the folder holds nothing else they are kept, since
// they are then parts to be joined, such as the rows of a mosaic.
void leave_out_composites(PhotoFiles& files) {
  std::vector<std::string> reasons;
  for (const fs::path& photo : files.photos) {
    reasons.emplace_back(provenance_of(photo).is_composite
                             ? "pixmoor made it of other photos, as a panorama, a comparison or a binarized "
                               "page; name the file to use it"
                             : "");
  }
  if (std::ranges::count(reasons, "") > 0) refuse(files, reasons);
}

PhotoFiles list_folder(const fs::path& folder, Composites composites) {
  PhotoFiles found{pictures_in(folder), {}, {}};
  std::vector<std::string> reasons;
  for (const fs::path& picture : found.photos) reasons.push_back(refusal_by_start(picture));
  refuse(found, reasons);
  if (composites == Composites::leave_out) leave_out_composites(found);
  if (found.photos.size() > max_photos)
    fail<InputError>("{}: it holds more than {} photos, which is the limit", folder.string(), max_photos);
  if (!found.photos.empty()) return found;
  if (!found.refused.empty())
    fail<InputError>("{}: {}", found.refused[0].path.string(), found.refused[0].reason);
  fail<InputError>("{}: the folder has no JPEG, PNG, TIFF, HEIC, camera raw or other picture files",
                   folder.string());
}

}  // namespace

void require_photo_count(std::size_t count) {
  if (count > max_photos) fail<InputError>("there are more than {} photos, which is the limit", max_photos);
}

PhotoFiles find_photo_files(std::span<const fs::path> files_or_folders, Composites composites) {
  std::set<fs::path> named;
  for (const fs::path& path : files_or_folders) named.insert(identity_of(path));
  PhotoFiles all;
  std::set<fs::path> seen;
  for (const fs::path& path : files_or_folders) {
    std::error_code error;
    const fs::file_type type = type_of(path, error);
    if (error) fail<InputError>("{}: cannot read it: {}", path.string(), error.message());
    const PhotoFiles found =
        type == fs::file_type::directory ? list_folder(path, composites) : PhotoFiles{{path}, {}, {}};
    for (const fs::path& photo : found.photos) {
      const fs::path identity = identity_of(photo);
      if (!seen.insert(identity).second) continue;
      all.photos.push_back(photo);
      if (!named.contains(identity)) all.optional.insert(photo);
    }
    require_photo_count(all.photos.size());
    for (const RefusedFile& file : found.refused) {
      const fs::path identity = identity_of(file.path);
      if (!named.contains(identity) && seen.insert(identity).second) all.refused.push_back(file);
    }
  }
  choose_among_raw_twins(all);
  return all;
}

bool is_clip(std::span<const fs::path> inputs) {
  const auto video = std::ranges::find_if(inputs, is_video_file);
  if (video != inputs.end() && inputs.size() > 1) {
    fail<InputError>(
        "{}: a video must be the only input of a panorama; to join the videos of a rig, use `video stitch`",
        video->string());
  }
  return video != inputs.end();
}

void refuse_unreadable(PhotoFiles& files) {
  std::vector<std::string> reasons(files.photos.size());
  parallel_for(static_cast<int>(reasons.size()), [&](int i) {
    const fs::path& photo = files.photos[i];
    try {
      if (files.optional.contains(photo)) decode_photo(load_photo_file(photo), Warnings::off);
    } catch (const InputError& error) {
      reasons[i] = reason_in(error, photo);
    }
  });
  refuse(files, reasons);
}

void warn_of_left_out(std::string_view name, std::string_view reason) {
  warn("left_out", "left out {}: {}", name, reason);
}

std::string reason_in(const std::exception& error, const fs::path& file) {
  const std::string message = error.what();
  const std::string prefix = file.string() + ": ";
  return message.starts_with(prefix) ? message.substr(prefix.size()) : message;
}

std::vector<Photo> read_photos(std::span<const fs::path> files) {
  const int count = static_cast<int>(files.size());
  std::vector<Photo> photos(count);
  parallel_to_first_error(count, [&](int i) { photos[i] = read_photo(files[i]); });
  return photos;
}

}  // namespace pixmoor
