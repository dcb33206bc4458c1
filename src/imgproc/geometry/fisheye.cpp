// Undistortion of a fisheye whose radius is an odd polynomial of the ray's angle (Kannala and Brandt, "A
// Generic Camera Model and Calibration Method for Conventional, Wide-Angle, and Fish-Eye Lenses", 2006).
#include "base/parallel.h"
#include "imgproc/arguments.h"
#include "imgproc/geometry/fisheye.launch.h"
#include "pixmoor/inspection.h"

namespace pixmoor {

DeviceArray fisheye_undistortion_map(Stream& stream, const FisheyeIntrinsics& camera, Size size,
                                     const PinholeIntrinsics& view, const DeviceArray& target) {
  require_size(size, 0, 1 << 20);
  const PinholeIntrinsics own{camera.fx, camera.fy, camera.cx, camera.cy};
  const PinholeIntrinsics& seen = view.fx == 0 && view.fy == 0 && view.cx == 0 && view.cy == 0 ? own : view;
  kernels::FisheyeView lens{};
  const auto take = [](const PinholeIntrinsics& k, const std::string& name, float* focal, float* centre) {
    for (const double length : {k.fx, k.fy}) {
      require_within(length, 1e-6, 1e12, name + "'s focal length");
      *focal++ = static_cast<float>(length);
    }
    for (const double place : {k.cx, k.cy}) {
      require_within(place, -1e9, 1e9, name + "'s centre");
      *centre++ = static_cast<float>(place);
    }
  };
  take(own, "camera", lens.focal, lens.centre);
  take(seen, "view", lens.view_focal, lens.view_centre);
  for (const double k : camera.distortion) require_within(k, -1e9, 1e9, "camera's distortion");
  std::ranges::copy(camera.distortion, lens.k);
  DeviceArray map = make_target(stream, target, {size.width, size.height, 2, ElementType::f32}, {});
  if (map.shape().empty()) return map;
  if (!is_cpu(stream)) {
    launch_over(stream, size.width, size.height, kernels::MapFisheye{map, pixels_of(map), lens});
    return map;
  }
  const Image places = on_cpu(stream, map);
  parallel_for(size.height, [&](int y) {
    for (int x = 0; x < size.width; ++x) places.row<kernels::FisheyePlace>(y)[x] = fisheye_place(lens, x, y);
  });
  return map;
}

DeviceArray undistort_fisheye(Stream& stream, const DeviceArray& source, const FisheyeIntrinsics& camera,
                              const PinholeIntrinsics& view, const Sampling& sampling,
                              const DeviceArray& target) {
  require_image(source);
  const DeviceArray result = make_target(stream, target, source.shape(), {source});
  return remap(stream, source,
               fisheye_undistortion_map(stream, camera, {source.width(), source.height()}, view), sampling,
               result);
}

}  // namespace pixmoor
