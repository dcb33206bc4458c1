#pragma once

#include "features/feature_set.h"
#include "features/sift/scale_space.h"
#include "features/sift/sift.shared.h"

namespace pixmoor {

/// SiftOptions, checked and in the form that the kernels take.
struct SiftSettings {
  kernels::SiftLimits limits;
  int max_features;
  bool doubled;
  bool is_root;
};

/// As sift(), but the first try has buffers for only `candidate_capacity` points.
Features sift_with_capacity(Stream& stream, const DeviceArray& image, const SiftOptions& options,
                            int candidate_capacity);

/// Returns the refined extrema, strongest first and without duplicates.
std::vector<kernels::Extremum> find_extrema_cpu(const float* levels, std::span<const kernels::Octave> octaves,
                                                const kernels::SiftLimits& limits);

FeatureSet describe_cpu(Stream& stream, const ScaleSpace& space, std::span<const kernels::Extremum> extrema,
                        const SiftSettings& settings);

/// Writes the descriptors of a set whose keypoints lie at these places of the pyramid.
void describe_given_cpu(Stream& stream, const ScaleSpace& space, std::span<const kernels::Extremum> places,
                        bool is_root, const FeatureSet& set);

}  // namespace pixmoor
