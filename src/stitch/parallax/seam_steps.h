// Measures how well two photos meet at points of their seam.
#pragma once

#include "stitch/parallax/seam_points.h"

namespace pixmoor {

/// As in SeamPoint. The weight is 0 where there is too little detail, or too little overlap.
struct MeasuredStep {
  Eigen::Vector2d shift = Eigen::Vector2d::Zero();
  Eigen::Matrix2d weight = Eigen::Matrix2d::Zero();
  /// The correlation at that shift. If it is low, the photos show different things, or lie too far apart.
  double likeness = 0;

  bool is_matched() const { return likeness >= good_likeness; }
  /// Whether strong detail has no counterpart.
  bool is_cut() const { return !is_matched() && weight.norm() > 0.6; }

  static constexpr double good_likeness = 0.75;
};

/// The photos are read through their maps' displacements. It waits.
std::vector<MeasuredStep> measure_steps(const ViewSources& sources, std::span<const WarpMap> maps,
                                        std::span<const SeamPoint> points);

/// How much of a shift shows, in its own unit: none of it along an edge, and none where there is little
/// detail.
double visible_length(const Eigen::Vector2d& shift, const Eigen::Matrix2d& weight);

}  // namespace pixmoor
