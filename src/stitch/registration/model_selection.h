#pragma once

#include "stitch/registration/camera_fit.h"

namespace pixmoor {

/// Cameras under the motion model and the lens that were asked for or, where those are automatic, that suit
/// the matches.
CameraFit select_model(const AlignmentProblem& problem);

/// The same, sooner and only to within some pixels: the lens has no further terms.
CameraFit select_rough_model(const AlignmentProblem& problem);

}  // namespace pixmoor
