#pragma once

#include "geometry/match_graph.h"

namespace pixmoor {

struct Alignment {
  std::vector<Camera> cameras;  ///< Level, and facing the middle of the panorama.
  double rms_px = 0;
};

/// Finds the cameras of photos that `links` connect. `hinted` has their sizes, and any known focal lengths.
/// Links that contradict the rest are ignored.
Alignment align_cameras(const std::vector<Camera>& hinted, std::span<const Link> links);

}  // namespace pixmoor
