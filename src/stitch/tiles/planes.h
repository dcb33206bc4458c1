// Tiles of several channels or pages. They share one geometry, and each plane is rendered by itself.
#pragma once

#include "stitch/photo_store.h"

namespace pixmoor {

/// How the planes of these photos are arranged, if they all have the same; otherwise a single plane.
PlaneAxes common_axes(const PhotoStore& store, std::span<const int> photos);

/// Whether the planes of these photos are grey. They are if a page has further channels beside its colours.
bool are_planes_grey(const PhotoStore& store, std::span<const int> photos);
bool are_grey(const PhotoStore& store, std::span<const int> photos);

/// A store of the same photos that reads one plane of each. It takes over the budget of `store`.
PhotoStore store_of_plane(PhotoStore& store, int plane);

/// As store_of_plane(), but each photo is the mean of its planes at the first moment, so that detail in any
/// of them counts.
PhotoStore store_of_mean_planes(PhotoStore& store);

}  // namespace pixmoor
