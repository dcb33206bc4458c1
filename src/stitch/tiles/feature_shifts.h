#pragma once

#include "estimators/match_graph.h"
#include "stitch/tiles/tile.h"

namespace pixmoor {

struct FeatureShift {
  Shift shift;
  /// The root mean square of the motion that the shift leaves unexplained, less the matches' noise. It is
  /// what rotation, perspective and distortion amount to, in pixels.
  double model_error = 0;
};

/// The shift that best fits a verified pair's inliers.
FeatureShift fit_shift(const TwoViewGeometry& geometry, Size size);

}  // namespace pixmoor
