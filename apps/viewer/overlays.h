// What is laid over a series' pictures, in the window and in `dicom render`.
#pragma once

#include <algorithm>
#include <map>

#include "pixmoor/segments.h"

namespace pixmoor::viewer {

struct SecondSeries {
  Volume volume;
  DisplayOptions display;
  std::string unit;
};

/// The settings that the user can change while the overlays are shown.
struct OverlaySettings {
  double opacity = 0.5;
  std::vector<int> hidden_segments{};
  bool shows_graphics = true;

  bool operator==(const OverlaySettings&) const = default;
};

class Overlays {
 public:
  explicit Overlays(DicomSeries under) : under_(std::move(under)) {}

  void set_segments(Stream& stream, std::vector<Segment> segments, int time_point) {
    segments_ = std::move(segments);
    segment_layout_ = under_.time_points[time_point].layout;
    segment_overlay_.emplace(stream, segment_layout_, segments_);
  }

  const std::vector<Segment>& segments() const { return segments_; }

  /// Whether the segments' voxels are those of this layout, so that they can be measured in it.
  bool segments_fit(const VolumeLayout& layout) const {
    return std::ranges::equal(layout.slices, segment_layout_.slices, {}, &Slice::origin, &Slice::origin);
  }

  void draw(Stream& stream, int time_point, std::span<const Plane> planes, const DeviceArray& target) {
    if (second) overlay_planes(stream, second->volume, planes, second->display, settings.opacity, target);
    if (segment_overlay_)
      segment_overlay_->draw(stream, planes, settings.opacity, target, settings.hidden_segments);
    if (!settings.shows_graphics || time_point >= std::ssize(under_.time_points)) return;
    if (!graphics_.contains(time_point)) {
      // Each is drawn on its own, so that an overlay plane lies over the shutter whatever their sizes.
      std::vector<SegmentOverlay>& own = graphics_[time_point];
      for (const Segment& graphic : read_graphics(under_, time_point))
        own.emplace_back(stream, under_.time_points[time_point].layout, std::span(&graphic, 1));
      has_graphics = has_graphics || !own.empty();
    }
    for (const SegmentOverlay& graphic : graphics_[time_point]) graphic.draw(stream, planes, 1, target);
  }

  /// Casts the volume's rays, and lays the segments' surfaces over them.
  void draw_volume(Stream& stream, const RayCaster& caster, const Plane& camera, const RayOptions& options,
                   const DeviceArray& target) const {
    const DeviceArray depths = segments_.empty()
                                   ? DeviceArray()
                                   : DeviceArray(stream, {camera.width, camera.height, 1, ElementType::f32});
    caster.render(stream, camera, options, target, depths);
    if (segment_overlay_) {
      segment_overlay_->draw_surfaces(stream, camera, options, settings.opacity, target, depths,
                                      settings.hidden_segments);
    }
  }

  std::optional<SecondSeries> second;
  OverlaySettings settings;
  bool has_graphics = false;  ///< Whether any have been found so far.

 private:
  DicomSeries under_;
  std::vector<Segment> segments_;
  VolumeLayout segment_layout_;
  std::optional<SegmentOverlay> segment_overlay_;
  std::map<int, std::vector<SegmentOverlay>> graphics_;
};

}  // namespace pixmoor::viewer
