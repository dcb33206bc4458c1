// Stacks of slices on the device. Points and lengths are in DICOM's patient millimetres: x runs to the
// patient's left, y to the back and z to the head. pixmoor is not a certified medical device.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "pixmoor/device_array.h"
#include "pixmoor/export.h"
#include "pixmoor/vector.h"

namespace pixmoor {

/// A closed interval: both ends are included.
struct ValueRange {
  double low = 0;
  double high = 0;

  bool operator==(const ValueRange&) const = default;
};

/// A voxel's value is what is stored, times `slope`, plus `intercept`.
struct Slice {
  Vector3 origin;  ///< The centre of its first voxel.
  double slope = 1;
  double intercept = 0;

  bool operator==(const Slice&) const = default;
};

/// The geometry of a stack of parallel slices of equal size, each with its own position.
struct VolumeLayout {
  int columns = 0;
  int rows = 0;
  Vector3 column_step{1, 0, 0};  ///< From a voxel to the next in its row.
  Vector3 row_step{0, 1, 0};
  std::vector<Slice> slices{};  ///< In rising position along the normal.
  /// Used only for a single slice. In a stack, each slice extends half way to its neighbours.
  double thickness = 1;
  std::optional<ValueRange> padding{};  ///< Stored values that mean "not scanned".
  /// Stretches between slices that were not scanned, as positions along the normal.
  std::vector<ValueRange> unscanned{};

  Vector3 normal() const { return normalized(cross(column_step, row_step)); }
  Vector3 position(double column, double row, int slice) const {
    return slices.at(slice).origin + column_step * column + row_step * row;
  }
  /// Half way between the first voxel and the last.
  Vector3 centre() const {
    if (slices.empty()) return {};
    return (position(0, 0, 0) + position(columns - 1, rows - 1, static_cast<int>(slices.size()) - 1)) * 0.5;
  }
};

/// The index of the slice nearest to a point, measured along the normal.
PIXMOOR_API int nearest_slice(const VolumeLayout& layout, Vector3 point);

/// How the slices of a layout are stacked.
struct SliceSpacing {
  Vector3 origin;            ///< Of the first slice.
  Vector3 step;              ///< From one slice's origin to the next, on average.
  std::vector<double> gaps;  ///< From each slice to the next, along the normal.
  double tilt_degrees = 0;   ///< The gantry tilt: the angle between the normal and `step`.
};
/// Throws InputError for a layout that is not valid.
PIXMOOR_API SliceSpacing slice_spacing(const VolumeLayout& layout);

/// A region of interest. A voxel belongs to it if the voxel's centre is inside.
struct Roi {
  /// A cylinder's axis is `c`.
  enum class Form : std::uint8_t { box, ellipsoid, cylinder };

  Form form = Form::box;
  Vector3 centre;
  /// The semi-axes, from the centre to the surface.
  Vector3 a{1, 0, 0};
  Vector3 b{0, 1, 0};
  Vector3 c{0, 0, 1};
};

/// Statistics of the source voxels, excluding padding and non-finite values. Colour voxels count as their
/// luma.
struct Statistics {
  std::uint64_t count = 0;  ///< If it is 0, so are the rest.
  double min = 0;
  double max = 0;
  double mean = 0;
  double deviation = 0;  ///< The population standard deviation.
  double volume_mm3 = 0;
};

struct VolumeState;

/// A stack of slices on a device. Copies share it, and any thread may use it.
class PIXMOOR_API Volume {
 public:
  /// Takes the array as it is: the slices one below another, grey or RGB, of u8, u16, i16 or f32. There may
  /// be no slices yet.
  Volume(Stream& stream, const DeviceArray& voxels, VolumeLayout layout);

  VolumeLayout layout() const;
  DeviceArray voxels() const;
  /// A view of one slice's stored values.
  DeviceArray slice(int index) const;

  /// Copies a slice in at its sorted position. Work that is enqueued later sees it. The voxels may be
  /// reallocated, which detaches earlier results of `voxels` and `slice` from the volume.
  void append(Stream& stream, const DeviceArray& pixels, const Slice& place) const;

 private:
  friend struct VolumeState;
  std::shared_ptr<VolumeState> state_;
};

/// The value at each point, one for each channel, sampled as `reslice` samples; NaN outside the volume
/// and where it was not scanned. Waits.
PIXMOOR_API std::vector<float> probe(Stream& stream, const Volume& volume, std::span<const Vector3> points);

/// A copy of the smallest block of voxels that holds the region, in the same place.
PIXMOOR_API Volume extract(Stream& stream, const Volume& volume, const Roi& roi);

/// Computes the statistics of the region, or else of the whole volume. It waits for the device.
PIXMOOR_API Statistics statistics(Stream& stream, const Volume& volume, const std::optional<Roi>& roi = {});

/// Counts the same voxels in up to 4,096 equal bins. The last holds `range.high` too. Waits.
PIXMOOR_API std::vector<std::uint64_t> histogram(Stream& stream, const Volume& volume, ValueRange range,
                                                 int bins, const std::optional<Roi>& roi = {});

}  // namespace pixmoor
