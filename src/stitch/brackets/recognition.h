#pragma once

#include "stitch/photo_store.h"

namespace pixmoor {

/// Whether two photos, given by their places in a list, could show the same view.
using MayStack = std::function<bool(int, int)>;

/// The groups of photos that show one view at different exposures, by their places in the list, the darkest
/// first. Their thumbnails must be finished.
std::vector<std::vector<int>> recognise_stacks(std::span<const ImageInfo* const> photos,
                                               const MayStack& may_stack);

}  // namespace pixmoor
