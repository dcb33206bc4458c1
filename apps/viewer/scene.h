// The viewer's model: what is shown, and the ways to change it. It does not depend on the window system.
#pragma once

#include "viewer/marks.h"
#include "viewer/viewer.h"

namespace pixmoor::viewer {

/// Views 0 to 2 are the planes of the multiplanar reconstruction, and view 3 is the volume rendering.
inline constexpr int view_count = 4;
inline constexpr int volume_view = 3;

enum class Tool : std::uint8_t { crosshair, window, pan, zoom, ruler, area, angle };

class Scene {
 public:
  explicit Scene(Study shown);

  const Volume& volume() const { return study.time_points[time]; }
  bool is_flat() const { return layout.slices.size() < 2; }
  bool shows(int view) const { return maximised.value_or(view) == view; }

  /// Sets the size of all views in pixels, and rescales them so that each shows the same region.
  void resize(int width, int height);
  /// Aligns the views with the patient's axes, or with the stored slices if `along_slices` is set.
  void reset_views(bool along_slices);
  void set_time(int index);
  void move_crosshair(Vector3 point);
  /// Steps through the stored slices if the plane is parallel to them, and by voxels otherwise. In a cine
  /// clip, which has one slice, it steps through time.
  void scroll(int view, int steps);
  /// Rotates the other two planes about the normal of `view`.
  void turn_crosshair(int view, double angle);
  void orbit(double across, double down);
  /// Zooms about the pixel (x, y), which keeps showing the same point.
  void zoom(int view, double factor, double x, double y);
  void pan(int view, double across, double down);
  /// Widens the value window by the factor exp(wider), and raises its centre by `higher` times its width.
  void drag_window(double wider, double higher);

  /// Moves the transfer function by that share of its span.
  void shift_transfer(double share);
  /// Chooses a mark, and shows the plane and the time point that it was drawn on.
  void go_to_mark(std::size_t index);
  /// Chooses a segment, and puts the crosshair in it.
  void go_to_segment(int index);

  bool is_along_slices(Vector3 forward) const;
  /// Whether a view shows the mark: if it is parallel, and no other place that scrolling stops at is nearer.
  bool shows_mark(int view, const Mark& mark) const;
  std::string describe(const Mark& mark) const;
  /// The elliptical cylinder that an area encloses. It is as thick as its slab, and at least one layer of
  /// voxels thick.
  Roi region_of(const Mark& area) const;
  /// A corner of the crop box. Each of the index's three bits picks the far end of an axis.
  Vector3 crop_corner(int index) const;
  RayOptions ray_options() const;

  Study study;
  int time = 0;
  VolumeLayout layout;
  Vector3 crosshair;
  std::array<Plane, view_count> views;
  std::optional<int> maximised;
  DisplayOptions display;
  TransferFunction transfer;
  bool shades = true;
  bool is_mip = false;
  std::array<bool, 3> clips{};
  /// The part of the columns, rows and slices that the 3D view shows, in percent.
  using Crop = std::array<std::array<float, 2>, 3>;
  static constexpr Crop uncropped{{{0, 100}, {0, 100}, {0, 100}}};
  Crop crop = uncropped;
  Tool tool = Tool::crosshair;
  Marks marks;
  std::optional<int> chosen_segment;
  bool is_playing = false;
  float frames_per_second = 10;

 private:
  double voxel_step() const { return std::min(length(layout.column_step), length(layout.row_step)); }
};

}  // namespace pixmoor::viewer
