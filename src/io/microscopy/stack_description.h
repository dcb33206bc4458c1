// The text in a TIFF's ImageDescription with which ImageJ and OME say what its pages are.
#pragma once

#include <array>
#include <string_view>

#include "pixmoor/image.h"
#include "pixmoor/plane_axes.h"

namespace pixmoor {

struct StackDescription {
  PlaneAxes axes;
  std::string order = "CZT";  ///< The axes of the pages, the one that changes fastest first.
  /// OME states the size of a pixel, and ImageJ the unit of the resolution tags. Each is 0 if unknown.
  std::array<double, 2> pixel_size_um{};
  double resolution_unit_um = 0;
};

/// Any other text, and any value that makes no sense, gives the defaults.
StackDescription read_stack_description(std::string_view text);

/// For a file whose resolution is given per centimetre.
std::string imagej_description(const PlaneAxes& axes, const Shape& page);
std::string ome_description(const PlaneAxes& axes, const Shape& page, std::array<double, 2> pixel_size_um);

}  // namespace pixmoor
