// Puts a stack with uneven gaps or a tilt on a regular grid, for formats that have no other.
#pragma once

#include "medical/volume/stack.h"

namespace pixmoor {

/// An output slice, which is interpolated `fraction` of the way from one frame to the next.
struct SliceSource {
  std::size_t frame;
  double fraction = 0;
  bool is_unscanned = false;
  std::array<double, 2> shift{};  ///< Where its first voxel lands in the output, in columns and rows.
};

/// Resamples from the first slice to the last in even steps of about the smallest gap.
std::vector<SliceSource> resample_evenly(const StackGeometry& geometry);

/// Gives each source the shift that puts it on an upright grid, and moves the grid's origin and its size to
/// hold them all.
void shift_upright(const VolumeLayout& layout, std::vector<SliceSource>& sources, Vector3& origin,
                   Shape& shape);

/// Interpolates a slice linearly at a shift within a larger one. The rest is filled with `outside`.
std::vector<double> shifted(const std::vector<double>& values, const Shape& from, const Shape& to,
                            std::array<double, 2> shift, double outside);

}  // namespace pixmoor
