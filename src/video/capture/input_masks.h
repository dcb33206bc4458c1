#pragma once

#include "video/capture/input_timing.h"

namespace pixmoor {

/// For each source, its mask from the options' folder in the form that VideoInput has, or an empty image.
std::vector<Image> read_masks(const FeedOptions& options, const Sources& sources);

}  // namespace pixmoor
