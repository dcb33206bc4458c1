// Estimates cameras to within a few pixels, from a sample of each verified pair's inliers.
#pragma once

#include "stitch/registration/camera_fit.h"

namespace pixmoor {

/// Those samples, the strongest pair first.
std::vector<ControlPoints> sample_verified_pairs(const AlignmentProblem& problem);

/// The maximum spanning tree of the pairs by their strength, in an order in which each joins one new photo.
std::vector<ControlPoints> strongest_tree(int photo_count, std::span<const ControlPoints> pairs);

/// For a camera that turns. `start` has the lenses of `priors`, and first guesses of the focal lengths.
CameraFit coarse_rotations(std::span<const Camera> priors, std::vector<Camera> start,
                           std::span<const ControlPoints> pairs, const OptimiseOptions& options);

/// For a flat scene in which each photo has `dof` degrees of freedom, from any flat cameras.
CameraFit coarse_mosaic(std::span<const Camera> priors, std::vector<Camera> start, FlatFreedom freedom,
                        std::span<const ControlPoints> pairs, const OptimiseOptions& options);

}  // namespace pixmoor
