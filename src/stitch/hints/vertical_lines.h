#pragma once

#include <optional>
#include <span>

#include "stitch/hints/preview.h"

namespace pixmoor {

/// What the cameras' axes say of the vertical. Each matrix is a mean of outer products, so that its quadratic
/// form gives the mean squared sine of the cameras' roll, or pitch, for a direction that is taken as down.
struct AxesPrior {
  Vector3 down;
  Matrix3 roll{{}};
  Matrix3 pitch{{}};
};

/// The weight of pitch beside roll: the ratio of their variances, for 1 and 15 degrees.
inline constexpr double pitch_weight = 0.004;

/// The downward direction in which the scene's vertical lines meet, within 45 degrees of the prior's. The
/// prior fills in what the lines leave open. Returns nothing unless the evidence is strong.
std::optional<Vector3> down_from_lines(std::span<const Preview> previews, const AxesPrior& prior);

}  // namespace pixmoor
