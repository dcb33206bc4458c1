#pragma once

#include "base/linear_algebra.h"
#include "medical/volume/stack.shared.h"
#include "pixmoor/volume.h"
#include "runtime/memory/buffer.h"

namespace pixmoor {

/// The geometry derived from a VolumeLayout. stack.shared.h defines the volume's frame.
struct StackGeometry {
  /// Throws InputError for a layout that is not valid.
  explicit StackGeometry(VolumeLayout given);

  /// Converts a point from patient coordinates to the volume's frame.
  Vector3 in_frame(Vector3 point) const { return to_frame * (point - origin); }
  /// The smallest side of a typical voxel.
  double finest_mm() const;
  /// The gantry tilt: the angle between the slices' normal and the line through their origins.
  double tilt_degrees() const;
  /// The corners of the first and the last slice, at their voxels' outer edges.
  std::vector<Vector3> corners() const;

  VolumeLayout layout;
  Vector3 origin;
  Vector3 slice_step;
  Matrix3 to_frame;
  std::vector<double> gaps;  ///< The distance along the normal from each slice to the next.
  double median_gap = 1;
  /// The largest sideways offset, in voxels, of a slice from the line between the first slice and the last.
  double drift = 0;
  bool is_even = true;  ///< True if the frame's coordinates are voxel indices.
  double low_z = -0.5;
  double high_z = 0.5;
  std::vector<kernels::StackSlice> table;
};

/// An immutable snapshot of a Volume. Appending a slice makes a new snapshot.
struct DeviceStack {
  DeviceStack(Stream& stream, DeviceArray array, VolumeLayout layout);

  StackGeometry geometry;
  DeviceArray voxels;
  kernels::Stack stack;
  Buffer<kernels::StackSlice> table;
};

std::shared_ptr<const DeviceStack> stack_of(const Volume& volume);

/// A DeviceStack of the CPU back end, seen as host memory.
struct HostStack {
  HostStack(Stream& stream, const DeviceStack& on_device)
      : voxels(on_cpu(stream, on_device.voxels)),
        stack(on_device.stack),
        table(on_device.table.on_cpu(stream).data()) {}

  Image voxels;
  kernels::Stack stack;
  const kernels::StackSlice* table;
};

inline kernels::Vec3f to_vec3f(Vector3 v) {
  return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
}

inline bool is_finite(Vector3 v) { return std::isfinite(dot(v, v)); }

/// Converts a step in the patient's axes to columns, rows, and millimetres along the normal.
inline Matrix3 to_pixel_steps(const VolumeLayout& layout) {
  return inverse(Matrix3::from_rows(layout.column_step, layout.row_step, layout.normal()).transposed());
}

bool is_unscanned(const VolumeLayout& layout, Vector3 point);

/// The pitch that makes each row, and so each slice, start on a boundary of 16 bytes.
std::size_t aligned_pitch(const Shape& shape);

/// The shape of that many slices, one below another. Throws ResourceError, with the sizes, if kernels could
/// not index it.
Shape stacked_shape(Shape slice, std::size_t slices);

}  // namespace pixmoor
