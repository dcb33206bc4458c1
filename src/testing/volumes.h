// Made-up volumes, and a plain reference that samples them in double precision.
#pragma once

#include <functional>

#include "pixmoor/volume_views.h"
#include "testing/devices.h"

namespace pixmoor::testing {

/// Axial, with even gaps, centred on the origin.
VolumeLayout even_layout(int columns, int rows, int slices, Vector3 spacing = {1, 1, 1});
/// The same as a tilted gantry scans it with these gaps in turn, and turned about all three axes.
VolumeLayout awkward_layout(int columns, int rows, int slices, double pixel_mm, std::vector<double> gaps);

struct HostVolume {
  HostVolume(VolumeLayout placed, Image stored) : layout(std::move(placed)), voxels(std::move(stored)) {}
  /// Stores what gives `value` at each voxel's centre.
  HostVolume(VolumeLayout placed, ElementType type, const std::function<double(Vector3)>& value);
  /// Noise over much of the type's range.
  HostVolume(VolumeLayout placed, ElementType type, int channels);

  double value(int column, int row, int slice, int channel = 0) const;
  /// NaN outside. `margin` gets the voxels to the nearest face, since rounding decides a point that is on
  /// one.
  double sample(Vector3 point, int channel = 0, double* margin = nullptr) const;

  VolumeLayout layout;
  Image voxels;
};

class VolumeTest : public DeviceTest {
 protected:
  Volume on_device(const HostVolume& host) { return {stream, upload_padded(host.voxels), host.layout}; }
};

}  // namespace pixmoor::testing

#define PIXMOOR_VOLUME_SUITE(suite)                                                          \
  class suite : public ::pixmoor::testing::VolumeTest {};                                    \
  INSTANTIATE_TEST_SUITE_P(On, suite, ::testing::ValuesIn(::pixmoor::testing::device_ids()), \
                           ::pixmoor::testing::test_name)
