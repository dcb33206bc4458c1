// The control points of an exported Hugin project.
#pragma once

#include "pixmoor/project.h"

namespace pixmoor {

/// The layout's manual points and inliers. Hugin optimises only photos that points connect, so overlapping
/// photos that these leave unconnected get points from their cameras, as Hugin's geocpset would give them.
std::vector<PhotoPair> connecting_points(const Layout& layout);

}  // namespace pixmoor
