// Draws and measures segments on a device. Segments that do not overlap share a layer: a volume of bytes in
// which each has its own level, and that level its colour.
#include "base/fail.h"
#include "medical/render/reslice.h"
#include "medical/segments/surfaces.h"
#include "medical/volume/roi.h"
#include "pixmoor/segments.h"

namespace pixmoor {
namespace {

void require_inside(const Segment& segment, const VolumeLayout& layout) {
  for (const auto& [slice, row, first, end] : segment.voxels) {
    if (slice < 0 || slice >= std::ssize(layout.slices) || row < 0 || row >= layout.rows || first < 0 ||
        first > end || end > layout.columns) {
      fail<InputError>("the segment {} does not fit a volume of {}x{}x{}", segment.name, layout.columns,
                       layout.rows, layout.slices.size());
    }
  }
}

std::int64_t size_of(const Segment& segment) {
  std::int64_t size = 0;
  for (const VoxelSpan& span : segment.voxels) size += span.end - span.first;
  return size;
}

struct HostLayer {
  explicit HostLayer(const VolumeLayout& layout)
      : levels(stacked_shape({layout.columns, layout.rows}, layout.slices.size())), rows(layout.rows) {
    std::fill(levels.row(0), levels.row(levels.height()), 0);
  }

  std::span<std::uint8_t> at(const VoxelSpan& span) const {
    return {levels.row(span.slice * rows + span.row) + span.first,
            levels.row(span.slice * rows + span.row) + span.end};
  }

  bool has_room_for(const Segment& segment) const {
    return members.size() < 255 && std::ranges::all_of(
                                       segment.voxels,
                                       [&](const VoxelSpan& span) {
                                         return std::ranges::count(at(span), 0) == span.end - span.first;
                                       });
  }

  Image levels;
  int rows;
  std::vector<int> members;
};

}  // namespace

struct SegmentOverlay::Layer {
  Volume levels;
  std::vector<int> members;  ///< The index of the segment at each level from 1.
  Palette palette{};
  Buffer<int> clearances{};
};

SegmentOverlay::SegmentOverlay(Stream& stream, const VolumeLayout& layout,
                               std::span<const Segment> segments) {
  std::vector<std::pair<std::int64_t, int>> largest_first;
  for (int i = 0; i < std::ssize(segments); ++i) {
    require_inside(segments[i], layout);
    if (const std::int64_t size = size_of(segments[i]); size > 0) largest_first.emplace_back(-size, i);
  }
  std::ranges::sort(largest_first);
  std::vector<HostLayer> filled;
  for (const auto& [size, index] : largest_first) {
    // A segment goes in the lowest layer that lies above everything that it overlaps.
    std::size_t layer = filled.size();
    while (layer > 0 && filled[layer - 1].has_room_for(segments[index])) --layer;
    HostLayer& chosen = layer < filled.size() ? filled[layer] : filled.emplace_back(layout);
    chosen.members.push_back(index);
    for (const VoxelSpan& span : segments[index].voxels)
      std::ranges::fill(chosen.at(span), chosen.members.size());
  }
  VolumeLayout plain = layout;
  plain.padding.reset();
  for (Slice& slice : plain.slices) slice = {slice.origin};
  std::vector<Layer> layers;
  for (const HostLayer& host : filled) {
    const DeviceArray levels(stream, host.levels.shape(), aligned_pitch(host.levels.shape()));
    upload(stream, host.levels, levels);
    Layer& layer = layers.emplace_back(Layer{{stream, levels, plain}, host.members});
    layer.clearances = clearances_round(stream, *stack_of(layer.levels), segments, host.members);
    for (std::size_t i = 0; i < host.members.size(); ++i) {
      const auto [red, green, blue] = segments[host.members[i]].colour;
      layer.palette[i + 1] = kernels::pack_rgb(red, green, blue);
    }
  }
  layers_ = std::make_shared<const std::vector<Layer>>(std::move(layers));
}

void SegmentOverlay::draw(Stream& stream, std::span<const Plane> planes, double opacity,
                          const DeviceArray& target, std::span<const int> hidden) const {
  std::vector<Plane> thick(planes.begin(), planes.end());
  // A mean or a minimum of levels would be another segment's, or none.
  for (Plane& plane : thick) plane.slab = Slab::mip;
  for (const Layer& layer : *layers_) {
    DisplayOptions display{.nearest = true, .lut = {0}};
    for (const int member : layer.members) {
      const bool is_hidden = std::ranges::count(hidden, member) > 0;
      display.lut.push_back(is_hidden ? 0 : static_cast<float>(display.lut.size()) / 255);
    }
    overlay_with_palette(stream, layer.levels, thick, display, layer.palette, opacity, target);
  }
}

void SegmentOverlay::draw_surfaces(Stream& stream, const Plane& camera, const RayOptions& options,
                                   double opacity, const DeviceArray& target, const DeviceArray& depths,
                                   std::span<const int> hidden) const {
  for (const Layer& layer : *layers_) {
    Palette shown = layer.palette;
    for (std::size_t i = 0; i < layer.members.size(); ++i) {
      if (std::ranges::count(hidden, layer.members[i]) > 0) shown[i + 1] = 0;
    }
    overlay_surfaces(stream, *stack_of(layer.levels), layer.clearances, shown, camera, options, opacity,
                     target, depths);
  }
}

Image segment_mask(const Segment& segment, const VolumeLayout& layout) {
  require_inside(segment, layout);
  const HostLayer mask(layout);
  for (const VoxelSpan& span : segment.voxels) std::ranges::fill(mask.at(span), 1);
  return mask.levels;
}

Statistics segment_statistics(Stream& stream, const Volume& volume, const Segment& segment) {
  const auto snapshot = stack_of(volume);
  const VolumeLayout& layout = snapshot->geometry.layout;
  require_inside(segment, layout);
  std::vector<kernels::VoxelRun> runs;
  for (const auto& [slice, row, first, end] : segment.voxels)
    runs.push_back({slice * layout.rows + row, first, end});
  return statistics_of_runs(stream, *snapshot, runs);
}

}  // namespace pixmoor
