// The match graph, whose nodes are photos and whose edges are geometrically verified image pairs. Its
// connected components are the panoramas (Brown and Lowe, "Automatic Panoramic Image Stitching using
// Invariant Features", IJCV 2007).
#pragma once

#include <optional>
#include <vector>

#include "camera/camera.h"
#include "estimators/homography.h"

namespace pixmoor {

/// The matches between the photos with the indices `a` and `b`, and the result of verifying them.
struct TwoViewGeometry {
  int a = 0;
  int b = 0;
  /// All putative matches, those of the strongest keypoints first.
  std::vector<Correspondence> matches;
  std::vector<int> inliers;      ///< Indices into `matches`; empty unless the pair is verified.
  double photometric_score = 1;  ///< How well the pixels of the whole overlap agree, up to 1.
  std::vector<int>
      manual{};  ///< Indices of the matches that a person placed. They are inliers too, if any match is.

  /// The pair's weight as an edge of the match graph. The photometric score discounts a repeated pattern,
  /// which can give many inliers although the rest of the overlap disagrees. Manual points outweigh all
  /// others.
  double strength() const {
    return static_cast<double>(inliers.size()) * photometric_score * photometric_score +
           (manual.size() > 1 ? 1e9 : 0);
  }
};

/// Brown and Lowe's test of whether a pair has more inliers than chance would give among the matches in its
/// overlap.
bool has_enough_inliers(std::span<const Correspondence> matches, const std::vector<int>& inliers,
                        std::ptrdiff_t matches_in_overlap);
inline constexpr std::size_t min_inliers = 10;

/// Whether a match is at the same pixel in both photos, as those of a date stamp or of dust are.
inline bool is_static(const Correspondence& match) { return squared_distance(match.a, match.b) < 4; }

/// The match graph's adjacency lists: for each photo, the photos that it forms a verified pair with.
std::vector<std::vector<int>> verified_neighbours(int photo_count,
                                                  std::span<const TwoViewGeometry> geometries);

/// The connected components of the match graph, single photos included. Larger groups come first, and each is
/// in ascending order.
std::vector<std::vector<int>> connected_groups(int photo_count, std::span<const TwoViewGeometry> geometries);
std::vector<std::vector<int>> connected_groups(std::span<const std::vector<int>> neighbours);

struct WeightedEdge {
  int a = 0;
  int b = 0;
  double weight = 0;
};

/// Prim's algorithm, from photo a of the heaviest edge, so that the photos' order has no say. Returns indices
/// into `edges`, in an order in which each joins one new photo to the tree.
std::vector<int> maximum_spanning_tree(int photo_count, std::span<const WeightedEdge> edges);

}  // namespace pixmoor
