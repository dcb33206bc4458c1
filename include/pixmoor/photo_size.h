#pragma once

#include <filesystem>

#include "pixmoor/error.h"

namespace pixmoor {

/// About how many megapixels a picture file has, without decoding it. A JPEG's header gives the exact number.
/// For other kinds it comes from the file's length. It is 0 for a pipe, and for a file that cannot be read.
PIXMOOR_API double estimate_megapixels(const std::filesystem::path& file);

}  // namespace pixmoor
