// Points along the seams, and how each photo lies round them.
#pragma once

#include <Eigen/Core>

#include "stitch/parallax/pair_surface.h"

namespace pixmoor {

struct SeamPoint {
  ViewPair views;
  Point cell;  ///< On the low-resolution grid.
  Vector3 direction;
  /// For each of the two views: where its camera alone reads the photo, and the derivative of that by the
  /// working pixels of the pair's surface.
  std::array<Point, 2> pixels;
  std::array<Eigen::Matrix2d, 2> to_photo;

  /// How far the second photo's detail lies from the first's, in working pixels.
  Eigen::Vector2d shift = Eigen::Vector2d::Zero();
  /// The weight of an error e in that is e' weight e. Along a straight edge it is 0, since nothing shows.
  Eigen::Matrix2d weight = Eigen::Matrix2d::Zero();
  double first_share = 0.5;  ///< How much of the shift the first photo is to take up.

  int view(int side) const { return side == 0 ? views.first : views.second; }
};

/// About one point for every two cells of each seam, without shifts.
std::vector<SeamPoint> find_seam_points(const Canvas& grid, std::span<const int> labels,
                                        std::span<const WarpMap> maps);

/// The weight for a place whose slopes have this structure tensor, in levels summed over the channels.
Eigen::Matrix2d weight_of_detail(const Eigen::Matrix2d& tensor);

}  // namespace pixmoor
