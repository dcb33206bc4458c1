// Finds the voxels of a layout whose centres lie in masks or contours, which may be on any other grid.
#pragma once

#include <map>

#include "pixmoor/segments.h"

namespace pixmoor {

using SpansByLabel = std::map<int, std::vector<VoxelSpan>>;

/// Adds a voxel, by lengthening the last span if it can.
inline void add_voxel(std::vector<VoxelSpan>& spans, int slice, int row, int column) {
  if (spans.empty() || spans.back().end != column || spans.back().row != row || spans.back().slice != slice)
    spans.push_back({slice, row, column, column});
  ++spans.back().end;
}

/// Sorts spans, and joins those that touch or overlap.
std::vector<VoxelSpan> united(std::vector<VoxelSpan> spans);

/// How far each of some parallel planes reaches below and above itself: half way to its neighbours, but no
/// further than half of `most`. The depths rise.
ValueRange reach_of(std::span<const double> depths, std::size_t index, double most);

/// The voxels of `target` that lie in one slice of a map of labels, by the nearest pixel's label. 0 is no
/// label.
SpansByLabel rasterise_labels(const VolumeLayout& source, int slice, ValueRange reach,
                              std::span<const int> labels, const VolumeLayout& target);

using Contours = std::vector<std::vector<Vector3>>;

/// The voxels of `target` in each structure. A contour is as thick as the slices that it was drawn on, which
/// are the target's own if `is_drawn_on_target`, and are otherwise told from the contours' spacing.
std::vector<std::vector<VoxelSpan>> rasterise_contours(std::span<const Contours> structures,
                                                       const VolumeLayout& target, bool is_drawn_on_target);

}  // namespace pixmoor
