#pragma once

#include "camera/camera.h"
#include "camera/displacement.shared.h"
#include "stitch/photometry/tone.shared.h"

namespace pixmoor {

/// The correction that changes nothing.
inline constexpr kernels::Tone identity_tone{{1, 1, 1},           {}, 0, 0, 0, kernels::full_level,
                                             kernels::full_level, 0,  0, 0};

/// Factors on red, green and blue, at nodes that span a photo as a DisplacementGrid's do.
using GainGrid = Raster<std::array<float, 3>>;

/// The grid's factors at a place given in fractions of the photo's sides. They are 1 if it is empty.
inline std::array<float, 3> gains_in(const GainGrid& grid, float across, float down) {
  std::array<float, 3> gains{1, 1, 1};
  if (grid.cells.empty()) return gains;
  const kernels::float4 cell = kernels::displacement_cell(grid.width, grid.height, across, down);
  const std::array<float, 3>* upper = &grid.cells[static_cast<std::size_t>(cell.x)];
  const std::array<float, 3>* lower = upper + grid.width;
  for (int c = 0; c < 3; ++c)
    gains[c] = kernels::bilinear(cell, upper[0][c], upper[1][c], lower[0][c], lower[1][c]);
  return gains;
}

/// All that is done to the values of one photo.
struct PhotoTone {
  /// The gains for kernels::apply_tone(), at a place in fractions of the sides and with that squared radius.
  kernels::float4 gains_at(float across, float down, float squared_radius) const {
    const std::array<float, 3> local = gains_in(exposure_gains, across, down);
    return kernels::total_gains(curve, kernels::falloff_gain(curve, squared_radius),
                                {local[0], local[1], local[2], 0});
  }
  kernels::float4 gains_at(const Camera& camera, Point pixel) const {
    return gains_at(
        static_cast<float>((pixel.x + 0.5) / camera.width),
        static_cast<float>((pixel.y + 0.5) / camera.height),
        static_cast<float>(squared_distance(pixel, camera.centre()) / camera.squared_half_diagonal()));
  }

  kernels::Tone curve = identity_tone;
  GainGrid exposure_gains{};  ///< On the curve's own gains.
  GainGrid seam_gains{};  ///< On its result, where a gain has the same effect on highlights as on the rest.
};

}  // namespace pixmoor
