#pragma once

#include "stitch/warp/device_map.h"
#include "stitch/warp/low_res_warps.h"

namespace pixmoor {

/// Warps a photo's thumbnail onto an area of a grid, a run of cells at a time. It refers to the photo.
struct CellWarper {
  static constexpr int run = 32;

  CellWarper(const ImageInfo& photo, const WarpMap& warp, const Canvas& grid, const Rect& area);

  /// Fills up to `run` cells of a row, from the column `first` of the area. `first` is a multiple of `run`.
  void warp(const Canvas::Line& row, int first, std::span<Cell> cells) const;

  Image thumbnail;  ///< At least two pixels each way.
  const Image& mask;
  std::vector<float> nodes;
  kernels::DeviceMap map;
  std::array<std::vector<float>, 3> columns;  ///< Each member of Canvas::Line, padded to whole runs.
  // These are in half diagonals, and beyond any place if they do not apply.
  float colour_radius = 2 * kernels::far_outside;  ///< Colours come from within it.
  float smooth_radius = 2 * kernels::far_outside;  ///< Vignetting is constant outside it.
};

}  // namespace pixmoor
