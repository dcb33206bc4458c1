#include "viewer/scene.h"
#include "base/linear_algebra.h"

#include <algorithm>

namespace pixmoor::viewer {
namespace {

bool is_parallel(Vector3 a, Vector3 b) { return length(cross(a, b)) < 1e-4; }

void turn(Plane& plane, Vector3 pivot, Vector3 axis) {
  const Matrix3 rotation = rotation_about(axis);
  plane.centre = pivot + rotation * (plane.centre - pivot);
  plane.right = normalized(rotation * plane.right);
  plane.down = normalized(cross(cross(plane.right, rotation * plane.down), plane.right));
}

}  // namespace

Scene::Scene(Study shown)
    : study(std::move(shown)),
      layout(volume().layout()),
      display(study.display),
      transfer(study.transfer),
      marks(study.marks) {
  if (study.frame_ms > 0)
    frames_per_second = std::clamp(static_cast<float>(1000 / study.frame_ms), 1.0F, 120.0F);
  if (is_flat()) maximised = 0;
  reset_views(is_flat());
}

void Scene::resize(int width, int height) {
  if (width == views[0].width && height == views[0].height) return;
  for (Plane& view : views) {
    const double fitting = fit_plane(layout, view.forward(), view.width, view.height).pixel_mm;
    view.pixel_mm *= fit_plane(layout, view.forward(), width, height).pixel_mm / fitting;
    view.width = width;
    view.height = height;
  }
}

void Scene::reset_views(bool along_slices) {
  const auto [width, height] = std::pair(views[0].width, views[0].height);
  const int middle = static_cast<int>(layout.slices.size() / 2);
  const Plane stored = slice_plane(layout, middle, width, height);
  const std::array normals = along_slices ? std::array{stored.forward(), stored.down, stored.right, coronal}
                                          : std::array{axial, coronal, sagittal, coronal};
  for (int i = 0; i < view_count; ++i) views[i] = fit_plane(layout, normals[i], width, height);
  if (is_flat() && along_slices) views[0] = stored;
  move_crosshair(slice_plane(layout, nearest_slice(layout, layout.centre()), width, height).centre);
}

void Scene::set_time(int index) {
  const int count = static_cast<int>(study.time_points.size());
  time = (index % count + count) % count;
  layout = volume().layout();
}

void Scene::move_crosshair(Vector3 point) {
  crosshair = point;
  for (Plane& plane : std::span(views).first(volume_view))
    plane.centre = plane.centre + plane.forward() * dot(point - plane.centre, plane.forward());
}

bool Scene::is_along_slices(Vector3 forward) const { return is_parallel(forward, layout.normal()); }

void Scene::scroll(int view, int steps) {
  const Vector3 forward = views[view].forward();
  if (!is_along_slices(forward)) {
    move_crosshair(crosshair + forward * (steps * voxel_step()));
  } else if (is_flat()) {
    set_time(time + steps);
  } else {
    const int slice =
        std::clamp(nearest_slice(layout, crosshair) + (dot(forward, layout.normal()) > 0 ? steps : -steps), 0,
                   static_cast<int>(layout.slices.size()) - 1);
    move_crosshair(crosshair +
                   layout.normal() * dot(layout.slices[slice].origin - crosshair, layout.normal()));
  }
}

void Scene::turn_crosshair(int view, double angle) {
  for (const int other : {1, 2}) turn(views[(view + other) % 3], crosshair, views[view].forward() * angle);
}

void Scene::orbit(double across, double down) {
  Plane& camera = views[volume_view];
  turn(camera, layout.centre(), camera.down * across - camera.right * down);
}

void Scene::zoom(int view, double factor, double x, double y) {
  Plane& plane = views[view];
  const Vector3 fixed = plane.point(x, y);
  const double voxel = length(layout.column_step);
  plane.pixel_mm = std::clamp(plane.pixel_mm / factor, voxel / 1000, voxel * 1000);
  plane.centre = plane.centre + (fixed - plane.point(x, y));
}

void Scene::pan(int view, double across, double down) {
  Plane& plane = views[view];
  plane.centre = plane.centre - (plane.right * across + plane.down * down) * plane.pixel_mm;
}

void Scene::drag_window(double wider, double higher) {
  ValueWindow& window = display.window;
  const double first_width = study.display.window.width;
  window.centre += higher * window.width;
  window.width = std::clamp(window.width * std::exp(wider), first_width * 1e-4, first_width * 1e4);
  display.lut.clear();
}

RayOptions Scene::ray_options() const {
  RayOptions options{.shade = shades};
  if (is_mip) options.mip = display;
  for (int i = 0; i < volume_view; ++i) {
    // Each clipping plane removes the half of the volume that is nearer to the eye.
    const Vector3 normal = views[i].forward();
    if (clips[i])
      options.clips.push_back({crosshair, normal * (dot(normal, views[volume_view].forward()) > 0 ? -1 : 1)});
  }
  for (int axis = 0; axis < 3 && crop != uncropped; ++axis) {
    const std::array steps{layout.column_step, layout.row_step, slice_spacing(layout).step};
    const Vector3 outwards = cross(steps[(axis + 1) % 3], steps[(axis + 2) % 3]);
    if (crop[axis][0] > 0) options.clips.push_back({crop_corner(0), outwards * -1});
    if (crop[axis][1] < 100) options.clips.push_back({crop_corner(7), outwards});
  }
  return options;
}

Vector3 Scene::crop_corner(int index) const {
  const SliceSpacing spacing = slice_spacing(layout);
  const auto along = [&](int axis, double count) {
    return crop[axis][index >> axis & 1] / 100 * count - 0.5;
  };
  return spacing.origin + layout.column_step * along(0, layout.columns) +
         layout.row_step * along(1, layout.rows) +
         spacing.step * along(2, static_cast<double>(layout.slices.size()));
}

void Scene::shift_transfer(double share) {
  const double shift = share * (transfer.back().value - transfer.front().value);
  for (TransferPoint& point : transfer) point.value += shift;
}

void Scene::go_to_mark(std::size_t index) {
  const Mark mark = marks.all[index];
  marks.settle();
  marks.chosen = index;
  set_time(std::min(mark.time_point, static_cast<int>(study.time_points.size()) - 1));
  const Vector3 normal = cross(mark.right, mark.down);
  const auto planes = std::span(views).first(volume_view);
  const auto nearest = std::ranges::max_element(
      planes, {}, [&](const Plane& plane) { return std::abs(dot(plane.forward(), normal)); });
  move_crosshair((mark.points[0] + mark.points[1]) * 0.5);
  // The three planes turn together, and so stay at the same angles to each other.
  if (const Vector3 axis = cross(nearest->forward(), normal); length(axis) > 1e-9) {
    const double angle = std::atan(length(axis) / dot(nearest->forward(), normal));
    for (Plane& plane : planes) turn(plane, crosshair, normalized(axis) * angle);
  }
  if (maximised) maximised = static_cast<int>(nearest - planes.begin());
}

void Scene::go_to_segment(int index) {
  chosen_segment = index;
  const std::vector<VoxelSpan>& voxels = study.overlays.segments()[index].voxels;
  if (voxels.empty() || !study.overlays.segments_fit(layout)) return;
  const int slice = voxels[voxels.size() / 2].slice;
  const auto in_slice = std::ranges::equal_range(voxels, slice, {}, &VoxelSpan::slice);
  const VoxelSpan middle = in_slice[std::ssize(in_slice) / 2];
  move_crosshair(layout.position(std::floor((middle.first + middle.end) / 2.0), middle.row, slice));
}

bool Scene::shows_mark(int view, const Mark& mark) const {
  const Plane& plane = views[view];
  if (!is_parallel(cross(mark.right, mark.down), plane.forward())) return false;
  const double away = std::abs(dot(mark.points[0] - plane.centre, plane.forward()));
  if (is_along_slices(plane.forward()) &&
      nearest_slice(layout, mark.points[0]) == nearest_slice(layout, plane.centre))
    return true;
  return away <= 0.501 * std::max(plane.thickness_mm, is_along_slices(plane.forward()) ? 0 : voxel_step());
}

std::string Scene::describe(const Mark& mark) const {
  return describe_quantities(measure_mark(mark, layout, study.calibration));
}

Roi Scene::region_of(const Mark& area) const {
  const Vector3 centre = (area.points[0] + area.points[1]) * 0.5;
  const Vector3 forward = cross(area.right, area.down);
  const auto radius = [&](Vector3 axis) {
    return axis * std::max(std::abs(dot(area.points[1] - centre, axis)), voxel_step() / 100);
  };
  const double to_slice =
      std::abs(dot(layout.slices[nearest_slice(layout, centre)].origin - centre, layout.normal()));
  const double layer = is_along_slices(forward)
                           ? to_slice + 1e-3
                           : std::max(length(layout.column_step), length(layout.row_step)) / 2;
  return {Roi::Form::cylinder, centre, radius(area.right), radius(area.down),
          forward * std::max(area.thickness_mm / 2, layer)};
}

}  // namespace pixmoor::viewer
