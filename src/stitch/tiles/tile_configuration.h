#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "stitch/tiles/tile.h"

namespace pixmoor {

/// Reads the TileConfiguration.txt of Fiji's Grid/Collection Stitching, and returns the position in pixels of
/// each of the photos that it names. A name stands for the photo whose path ends most like it. Throws
/// InputError if the file is malformed, or names fewer than two of the photos.
std::vector<std::optional<Shift>> read_tile_configuration(const std::filesystem::path& path,
                                                          std::span<const std::filesystem::path> photos);

}  // namespace pixmoor
