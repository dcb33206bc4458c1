#pragma once

#include "stitch/registration/camera_fit.h"

namespace pixmoor {

/// Gives the cameras those further freedoms that the matches support: a fisheye's true projection, the
/// principal point, odd terms of distortion, and a focal length or a principal point for each photo.
void select_lens_terms(CameraFit& fit, const AlignmentProblem& problem);

/// Whether a camera's projection may change, which it may not if the caller holds the lens fixed.
bool may_change_lens(const AlignmentProblem& problem);

}  // namespace pixmoor
