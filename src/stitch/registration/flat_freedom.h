#pragma once

#include "stitch/registration/camera_fit.h"

namespace pixmoor {

/// Takes from a mosaic of homographies each freedom that the matches do not need, down to shifts alone. What
/// is not free cannot drift.
void restrict_flat_freedom(CameraFit& fit, const AlignmentProblem& problem);

}  // namespace pixmoor
