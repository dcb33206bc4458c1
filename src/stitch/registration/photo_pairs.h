// Converts between the public PhotoPair and the estimators' TwoViewGeometry. `places` renumbers the photos.
#pragma once

#include <span>

#include "estimators/match_graph.h"

namespace pixmoor {

PhotoPair photo_pair_of(const TwoViewGeometry& geometry, std::span<const int> places);
/// Pairs of the same two photos are merged, and those with a photo whose place is negative are left out.
std::vector<TwoViewGeometry> geometries_of(std::span<const PhotoPair> pairs, std::span<const int> places);

/// The adjacency lists of those geometries, without a copy of their points. Every photo must have a place.
std::vector<std::vector<int>> verified_neighbours(std::span<const PhotoPair> pairs,
                                                  std::span<const int> places);

}  // namespace pixmoor
