#pragma once

#include "pixmoor/project.h"

namespace pixmoor {

/// Moves photos that matched nothing for lack of detail, such as those of a clear sky, from
/// `project.left_out` into the layouts of a rotating camera. Their gimbal angles or the pattern of the
/// sequence must say where they belong, and the photos that they would overlap must agree. Each gets the
/// warning "blank_frame".
void place_blank_frames(const MatchGraph& graph, Project& project);

}  // namespace pixmoor
