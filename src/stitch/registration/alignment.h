#pragma once

#include "stitch/registration/camera_fit.h"

namespace pixmoor {

struct Alignment {
  std::vector<Camera> cameras;
  double rms_px = 0;
  std::vector<Overlap> overlaps;      ///< The verified image pairs that are consistent with the cameras.
  std::vector<bool> is_consistent{};  ///< For each pair that was given: whether it is among those.
};

/// Estimates the cameras, and levels them, or straightens the mosaic of a flat scene. `hints` is empty, or
/// has an entry for each camera.
Alignment align_cameras(const AlignmentProblem& problem, std::span<const ViewHints* const> hints = {});

}  // namespace pixmoor
