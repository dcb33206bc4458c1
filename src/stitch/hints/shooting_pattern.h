#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/linear_algebra.h"

namespace pixmoor {

/// The poses that the photo at `place` may have, if the photos around it were taken in rows or columns of
/// even steps. `poses` are in the order of shooting and in a level frame, and are empty where they are not
/// known. Poses that are much alike are given once. The result is empty if there is no such pattern.
std::vector<Matrix3> poses_by_pattern(std::span<const std::optional<Matrix3>> poses, int place);

}  // namespace pixmoor
