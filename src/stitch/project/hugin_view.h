// Converts between a panorama's framing and the "p" line of a Hugin project.
#pragma once

#include "stitch/warp/framing.h"

namespace pixmoor {

/// Phrases for what could not be carried into or out of a project, and what was done instead.
using Losses = std::vector<std::string>;

/// The canvas is centred on the direction straight ahead.
struct HuginView {
  int projection = 0;  ///< f
  int width = 0;
  int height = 0;
  double field_of_view = 0;          ///< v: across its width, in degrees.
  Rect crop{};                       ///< S. It is empty if there is none.
  std::vector<double> parameters{};  ///< P
};

/// Only the projection is set if the view has no size, and not even that if pixmoor lacks the projection.
Framing framing_of(const HuginView& view, Losses& losses);

struct PlacedView {
  HuginView view;
  Matrix3 to_hugin;  ///< From the panorama's frame to that of Hugin's canvas.
};

PlacedView hugin_view_of(const OutputFrame& frame, bool is_flat, Losses& losses);

}  // namespace pixmoor
