// Choosing photos among files and folders, as `pixmoor stitch` does.
#pragma once

#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pixmoor/image_file.h"

namespace pixmoor {

struct RefusedFile {
  std::filesystem::path path;
  std::string reason;
};

struct PhotoFiles {
  std::vector<std::filesystem::path> photos;
  /// The photos that were found in a folder and not named directly. If one proves unreadable, it is left out
  /// without an error.
  std::set<std::filesystem::path> optional;
  /// Pictures that are not used.
  std::vector<RefusedFile> refused;
};

/// What to do with a folder's panoramas, and the other pictures that pixmoor made of several photos.
enum class Composites : std::uint8_t { take, leave_out };

/// Lists the photos to read. A folder gives its pictures in natural order, whatever their extensions, without
/// hidden ones. A file that is reached twice is listed once, and so is a shot that is there both as camera
/// raw and as JPEG: as raw if all such files can be read.
PIXMOOR_API PhotoFiles find_photo_files(std::span<const std::filesystem::path> files_or_folders,
                                        Composites composites = Composites::take);

/// Whether the inputs are one video file, whose sharp frames a Stitcher takes as its photos. Throws
/// InputError if a video is named among other inputs. A video in a folder is not looked at.
PIXMOOR_API bool is_clip(std::span<const std::filesystem::path> inputs);

/// Decodes each optional photo, and moves those that fail to `refused`.
PIXMOOR_API void refuse_unreadable(PhotoFiles& files);

/// Gives the warning "left_out".
PIXMOOR_API void warn_of_left_out(std::string_view name, std::string_view reason);

/// The message of an error in reading a file, without the path in front.
PIXMOOR_API std::string reason_in(const std::exception& error, const std::filesystem::path& file);

/// Decodes in parallel. Of several bad files, the error names the first.
PIXMOOR_API std::vector<Photo> read_photos(std::span<const std::filesystem::path> files);

}  // namespace pixmoor
