#pragma once

#include <span>
#include <vector>

#include "pixmoor/features.h"

namespace pixmoor {

/// For each photo, up to `per_photo` others of other groups that it probably overlaps, in about n log n
/// steps. A photo's `descriptors` are rows of SIFT's bytes or ORB's bits, and may be none. Each pair is
/// listed once, with the lower index as its query.
std::vector<FeaturePair> retrieve_pairs(std::span<const Image> descriptors, std::span<const int> group_of,
                                        int per_photo);

}  // namespace pixmoor
