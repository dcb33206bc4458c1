// Measures of image similarity. Each takes grey, RGB or RGBA of u8, u16 or f32, and waits for the device.
// `data_range` is the value of white, such as 4095 for 12 bits; 0 infers it from the pictures.
#pragma once

#include <array>
#include <vector>

#include "pixmoor/device_array.h"
#include "pixmoor/export.h"
#include "pixmoor/inspection.h"

namespace pixmoor {

/// The peak signal-to-noise ratio, in decibels, of two pictures of the same shape. As in OpenCV, identical
/// pictures give a large number and not infinity.
PIXMOOR_API double psnr(Stream& stream, const DeviceArray& a, const DeviceArray& b, double data_range = 0);

/// The structural similarity index (Wang, Bovik, Sheikh and Simoncelli, 2004), with scikit-image's defaults:
/// the mean over all channels and all 7x7 windows. A smaller picture uses the largest window that fits.
PIXMOOR_API double ssim(Stream& stream, const DeviceArray& a, const DeviceArray& b, double data_range = 0);

/// A score from 0 for unrelated pictures to 1, which tolerates cropping, rotation and scaling. The sizes may
/// differ. It is the square root of the fraction of one picture's SIFT features that match in the other under
/// a homography.
PIXMOOR_API double similarity(Stream& stream, const DeviceArray& a, const DeviceArray& b,
                              double data_range = 0);

/// Returns the data range that the functions above infer when given 0. If one picture is u8 and the other
/// u16, the latter gets the bit depth that makes it about as bright. Pass one picture twice to get its own
/// range.
PIXMOOR_API double shared_data_range(Stream& stream, const DeviceArray& a, const DeviceArray& b);

/// The rigid motion that takes a reference picture onto another.
struct RigidAlignment {
  double shift_x = 0;  ///< How far the reference's centre has moved, in pixels.
  double shift_y = 0;
  double degrees = 0;  ///< The turn about that centre, clockwise on the screen.
  /// The normalised correlation of the two once aligned. Below about 0.5 they do not show the same thing.
  double correlation = 0;
  /// From the other picture to the reference, as `warp_affine` takes it.
  std::array<double, 6> matrix{1, 0, 0, 0, 1, 0};
};

/// Registers `picture` on `reference`, to a fraction of a pixel. It tries turns of up to `max_degrees` each
/// way, and refines the best, which may end past that. They have the same type and channels, and sides of at
/// least 16; their sizes may differ.
PIXMOOR_API RigidAlignment align_rigidly(Stream& stream, const DeviceArray& reference,
                                         const DeviceArray& picture, double max_degrees = 10);

struct DifferenceOptions {
  double threshold = 0.06;  ///< The least difference that counts, as a share of white, after a slight blur.
  double tolerance = 0.5;  ///< What an edge that is this many pixels out of place would cause does not count.
  int least_area = 8;      ///< Regions of fewer pixels are left out.
  double max_degrees = 10;
  double data_range = 0;
};

struct Differences {
  RigidAlignment alignment;
  /// The regions that differ, in the reference's coordinates, largest first.
  std::vector<ConnectedComponent> regions;
  DeviceArray aligned;  ///< The picture in the reference's frame, and the reference where it does not reach.
  DeviceArray labels;   ///< i32: the pixels of each region have its label, as do those of smaller specks.
};

/// Aligns `picture` with `reference`, and finds where they differ in any channel.
PIXMOOR_API Differences find_differences(Stream& stream, const DeviceArray& reference,
                                         const DeviceArray& picture, const DifferenceOptions& options = {});

}  // namespace pixmoor
