#pragma once

#include <string>
#include <vector>

namespace pixmoor {

/// How the planes of a microscope's TIFF are arranged. The channel changes fastest, then the slice.
struct PlaneAxes {
  int channels = 1;
  int slices = 1;                            ///< Along the axis of focus.
  int frames = 1;                            ///< In time.
  double slice_spacing_um = 0;               ///< 0 if unknown.
  std::vector<std::string> channel_names{};  ///< Optional.

  int count() const { return channels * slices * frames; }
  bool operator==(const PlaneAxes&) const = default;
};

}  // namespace pixmoor
