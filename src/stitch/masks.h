#pragma once

#include <filesystem>
#include <span>

#include "pixmoor/image_file.h"

namespace pixmoor {

/// For each photo, the picture in `folder` that has its name but for the extension, or an empty path.
std::vector<std::filesystem::path> find_masks(const std::filesystem::path& folder,
                                              std::span<const std::filesystem::path> photos);

/// Hides the photo's pixels where the picture in that file is black or transparent.
void apply_mask_file(Photo& photo, const std::filesystem::path& path);

/// A copy in which what the mask hides continues what lies round it, so that neither features nor the blend's
/// coarse bands show it.
Image fill_hidden(const Image& image, const Image& mask);

/// The share that is kept under each pixel of a smaller picture. Only a whole one is 255.
Image shrink_mask(const Image& mask, int width, int height);

}  // namespace pixmoor
