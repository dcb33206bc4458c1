#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "pixmoor/image_file.h"

namespace pixmoor {

/// Of one stitch. Every pair of them is scored.
inline constexpr std::size_t max_photos = 5000;

void require_photo_count(std::size_t count);

struct PhotoFiles {
  std::vector<std::filesystem::path> photos;
  /// Pictures in a folder that are not read, and why.
  std::vector<std::pair<std::filesystem::path, std::string>> refused;
};

/// Takes files as they are, and from each folder its pictures by name, whatever their extensions, without
/// hidden ones. A file that is reached twice is listed once.
PhotoFiles find_photo_files(std::span<const std::filesystem::path> files_or_folders);

/// Decodes in parallel. Of several bad files, the error names the first.
std::vector<Photo> read_photos(std::span<const std::filesystem::path> files);

}  // namespace pixmoor
