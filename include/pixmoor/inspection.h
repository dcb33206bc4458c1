// Operators that find a part and inspect it, with OpenCV's conventions. Those that return an array follow the
// rules of imgproc.h: they only enqueue, and write to `target` if it is given. The others wait for the
// device.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "pixmoor/device_array.h"
#include "pixmoor/export.h"
#include "pixmoor/imgproc.h"

namespace pixmoor {

// Filters and edges

struct FilterOptions {
  int anchor_x = -1;  ///< The weight that lies on the pixel; -1 is the middle.
  int anchor_y = -1;
  double offset = 0;  ///< Added to each sum.
  Border border = Border::reflect_101;
  bool as_float = false;  ///< Gives f32, and not the source's type.
};

/// Correlates each channel with `kernel`, which is one channel of f32, at most 255 a side. It is `filter2D`.
PIXMOOR_API DeviceArray filter_2d(Stream& stream, const DeviceArray& source, const DeviceArray& kernel,
                                  const FilterOptions& options = {}, const DeviceArray& target = {});

struct CannyOptions {
  int size = 3;              ///< Of the Sobel filter: 3, 5 or 7.
  bool l2_gradient = false;  ///< A gradient's strength is its length, and not |dx| + |dy|.
};

/// Canny's edges of 1 to 4 channels of u8, as one channel of 0 and 255. An edge is a ridge of gradients above
/// `low`, of which one at least is above `high`.
PIXMOOR_API DeviceArray canny(Stream& stream, const DeviceArray& source, double low, double high,
                              const CannyOptions& options = {}, const DeviceArray& target = {});

// Connected components

/// Labels the connected pixels that are not 0 in one channel of u8, as i32. The background is 0, and the
/// components count from 1 in the raster order of their first pixels. `connectivity` is 4 or 8.
PIXMOOR_API DeviceArray connected_components(Stream& stream, const DeviceArray& mask, int connectivity = 8,
                                             const DeviceArray& target = {});

struct ConnectedComponent {
  int label = 0;
  int x = 0;  ///< The bounding box.
  int y = 0;
  int width = 0;
  int height = 0;
  int area = 0;  ///< In pixels.
  double centroid_x = 0;
  double centroid_y = 0;
};

/// Measures each label above 0 that occurs in one channel of i32, in the order of the labels.
PIXMOOR_API std::vector<ConnectedComponent> component_statistics(Stream& stream, const DeviceArray& labels);

// Finding and registering

/// The zero-mean normalised correlation (TM_CCOEFF_NORMED), from -1 to 1 in f32, for each place of the
/// pattern's top left pixel at which it lies wholly inside the image. Both have the same type and channels.
/// A flat window scores 0.
PIXMOOR_API DeviceArray match_template(Stream& stream, const DeviceArray& image, const DeviceArray& pattern,
                                       const DeviceArray& target = {});

struct ScorePeak {
  double x = 0;  ///< To a fraction of a pixel.
  double y = 0;
  double score = 0;  ///< At the nearest whole pixel.
};

struct PeakOptions {
  double least_score = 0.8;
  int max_count = 0;  ///< 0 returns all.
  /// A peak is dropped if a better one is nearer than this along both axes. 0 stands for half of each of the
  /// pattern's sides in `find_template`, and drops none in `find_peaks`.
  double least_distance = 0;
};

/// The local maxima of one channel of f32, best first.
PIXMOOR_API std::vector<ScorePeak> find_peaks(Stream& stream, const DeviceArray& scores,
                                              const PeakOptions& options = {});

/// Where the pattern's top left pixel lies in the image, for each repeat, best first.
PIXMOOR_API std::vector<ScorePeak> find_template(Stream& stream, const DeviceArray& image,
                                                 const DeviceArray& pattern, const PeakOptions& options = {});

struct PhaseShift {
  double x = 0;
  double y = 0;
  double response = 0;  ///< Near 1 for a pure shift, and near 0 for unrelated pictures.
};

/// How far what `a` shows has moved in `b`, as `phaseCorrelate`. They are one channel of the same shape.
/// `hann_window` fades their edges first, as `createHanningWindow` does.
PIXMOOR_API PhaseShift phase_correlate(Stream& stream, const DeviceArray& a, const DeviceArray& b,
                                       bool hann_window = true);

// Fisheye lenses

/// The K and D of `cv::fisheye`.
struct FisheyeIntrinsics {
  double fx = 0;
  double fy = 0;
  double cx = 0;
  double cy = 0;
  std::array<double, 4> distortion{};  ///< k1, k2, k3, k4.
};

/// The K of an undistorted picture. If all four are 0, it is the fisheye's own.
struct PinholeIntrinsics {
  double fx = 0;
  double fy = 0;
  double cx = 0;
  double cy = 0;
};

/// The map with which `remap` undistorts, as `fisheye::initUndistortRectifyMap` without a rotation.
PIXMOOR_API DeviceArray fisheye_undistortion_map(Stream& stream, const FisheyeIntrinsics& camera, Size size,
                                                 const PinholeIntrinsics& view = {},
                                                 const DeviceArray& target = {});
/// The result has the source's size.
PIXMOOR_API DeviceArray undistort_fisheye(Stream& stream, const DeviceArray& source,
                                          const FisheyeIntrinsics& camera, const PinholeIntrinsics& view = {},
                                          const Sampling& sampling = {}, const DeviceArray& target = {});

}  // namespace pixmoor
