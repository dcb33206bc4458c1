#pragma once

#include "estimators/control_points.h"

namespace pixmoor {

struct InitialCameras {
  std::vector<Camera> cameras;
  double error = 0;  ///< The mean over the tree's pairs, in diagonals.
  /// Where `cameras` follow a prior that the matches seem to contradict: the best without it.
  std::vector<Camera> without_prior{};
};

/// Initial focal lengths and rotations, chained along a spanning tree. A focal length that is set in `priors`
/// guides the search, unless the matches contradict it. With `keeps_focals`, each is set and stays.
InitialCameras initial_cameras(const std::vector<Camera>& priors, std::span<const ControlPoints> tree,
                               bool keeps_focals);

}  // namespace pixmoor
