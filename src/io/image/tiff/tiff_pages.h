#pragma once

#include "io/image/codec.h"

namespace pixmoor {

/// Where each page's directory lies. A list that breaks off ends with 0, so that reading that page fails. It
/// is empty for a file that cannot be opened, and for a DNG.
std::vector<std::uint64_t> tiff_page_directories(const std::filesystem::path& path);

}  // namespace pixmoor
