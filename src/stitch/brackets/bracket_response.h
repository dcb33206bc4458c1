#pragma once

#include "colour/colour_space.h"
#include "stitch/brackets/frame_link.h"

namespace pixmoor {

/// Two neighbouring exposures of a bracket.
struct ExposureStep {
  const FrameLink* link;
  std::array<const ColourSpace*, 2> spaces;  ///< The darker's first.
  double stated = 0;                         ///< The ratio of their exposures by EXIF, or 0.
};

struct BracketResponse {
  /// The camera's curve, where the photo's colour space has `nominal`. White keeps its light.
  Curve corrected(const Curve& nominal) const;

  double power = 1;
  std::vector<double> correction;  ///< Added to the logarithm of the light, at knots from black to white.
  /// For each step, how many times the light of each channel the brighter frame has; nothing if that is
  /// unknown.
  std::vector<std::optional<std::array<double, 3>>> ratios;
};

/// The steps are of one camera. With `is_exact`, their colour spaces' curves are taken as they are.
BracketResponse fit_response(std::span<const ExposureStep> steps, bool is_exact);

}  // namespace pixmoor
