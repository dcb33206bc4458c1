// Backward warping, target(p) = source(f(p)), with nearest, bilinear or bicubic interpolation. The function f
// is a map of coordinates, or the inverse of an affine transform or a homography. Undistortion first makes
// such a map from a lens model.
#include "imgproc/geometry/remap.h"
#include "base/linear_algebra.h"
#include "imgproc/arguments.h"
#include "imgproc/geometry/remap.launch.h"
#include "imgproc/geometry/sampling.h"
#include "imgproc/rows.h"

namespace pixmoor {
namespace {

constexpr int max_side = 1 << 20;

int taps_of(Interpolation interpolation) {
  if (interpolation == Interpolation::area)
    fail<InputError>("interpolation is area, which only resize takes");
  return 1 << static_cast<int>(interpolation);
}

}  // namespace

DeviceArray sized_target(Stream& stream, const DeviceArray& source, const DeviceArray& map, Size size,
                         const DeviceArray& target) {
  require_image(source);
  require_size(size, 0, max_side);
  const Shape shape = with_size(source.shape(), size);
  if (source.shape().empty() && !shape.empty()) fail<InputError>("source has no pixels to sample");
  return make_target(stream, target, shape, {source, map});
}

DeviceArray sample_image(Stream& stream, const DeviceArray& source, const DeviceArray& map,
                         const kernels::SourceMapping& mapping, const Sampling& sampling,
                         DeviceArray target) {
  const int taps = taps_of(sampling.interpolation);
  kernels::BorderRule border_rule{static_cast<int>(sampling.border), {}};
  std::ranges::copy(sampling.fill, border_rule.fill);
  const ElementType type = source.shape().type;
  if (is_cpu(stream)) {
    sample_cpu(on_cpu(stream, source), on_cpu(stream, map), mapping, border_rule, taps,
               on_cpu(stream, target));
    return target;
  }
  launch_over(
      stream, target.width(), divide_up(target.height(), kernels::sampled_rows),
      kernels::SampleImage{type, source.channels(), taps, source, map, target, pixels_of(source),
                           pixels_of(target), element_pitch(map), limits_of(type), mapping, border_rule});
  return target;
}

DeviceArray remap(Stream& stream, const DeviceArray& source, const DeviceArray& map, const Sampling& sampling,
                  const DeviceArray& target) {
  require_shape(map.shape(), {map.width(), map.height(), 2, ElementType::f32}, "map");
  return sample_image(stream, source, map, {}, sampling,
                      sized_target(stream, source, map, {map.width(), map.height()}, target));
}

DeviceArray warp_affine(Stream& stream, const DeviceArray& source, const std::array<double, 6>& matrix,
                        Size size, const Sampling& sampling, const DeviceArray& target) {
  std::array<double, 9> square{0, 0, 0, 0, 0, 0, 0, 0, 1};
  std::ranges::copy(matrix, square.begin());
  return warp_perspective(stream, source, square, size, sampling, target);
}

DeviceArray warp_perspective(Stream& stream, const DeviceArray& source, const std::array<double, 9>& matrix,
                             Size size, const Sampling& sampling, const DeviceArray& target) {
  if (!std::isnormal(Matrix3{matrix}.determinant())) fail<InputError>("matrix has no inverse");
  const std::array<double, 9> back = inverse({matrix}).values;
  const bool is_affine = back[6] == 0 && back[7] == 0;
  const double scale = is_affine ? back[8] : std::hypot(back[6], back[7], back[8]);
  kernels::SourceMapping mapping{is_affine ? kernels::from_affine : kernels::from_perspective, {}};
  std::ranges::transform(back, mapping.matrix,
                         [&](double value) { return static_cast<float>(value / scale); });
  return sample_image(stream, source, {}, mapping, sampling, sized_target(stream, source, {}, size, target));
}

DeviceArray undistortion_map(Stream& stream, const Intrinsics& camera, Size size, const DeviceArray& target) {
  require_size(size, 0, max_side);
  for (const double focal : {camera.fx, camera.fy})
    require_within(focal, 1e-6, 1e12, "camera's focal length");
  for (const double centre : {camera.cx, camera.cy}) require_within(centre, -1e9, 1e9, "camera's centre");
  for (const double k : camera.distortion) require_within(k, -1e9, 1e9, "camera's distortion");
  DeviceArray map = make_target(stream, target, {size.width, size.height, 2, ElementType::f32}, {});
  kernels::LensModel lens{static_cast<float>(camera.fx),
                          static_cast<float>(camera.fy),
                          static_cast<float>(camera.cx),
                          static_cast<float>(camera.cy),
                          {}};
  std::ranges::copy(camera.distortion, lens.k);
  if (!is_cpu(stream)) {
    launch_over(stream, 2 * size.width, size.height, kernels::MapDistortion{map, elements_of(map), lens});
    return map;
  }
  rows::fill(on_cpu(stream, map), [&] {
    return [&](int y, float* values) {
      for (int i = 0; i < 2 * size.width; ++i) values[i] = distorted(lens, i % 2, i / 2, y);
    };
  });
  return map;
}

DeviceArray undistort(Stream& stream, const DeviceArray& source, const Intrinsics& camera,
                      const Sampling& sampling, const DeviceArray& target) {
  const Size size{source.width(), source.height()};
  taps_of(sampling.interpolation);
  const DeviceArray result = sized_target(stream, source, {}, size, target);
  return remap(stream, source, undistortion_map(stream, camera, size), sampling, result);
}

}  // namespace pixmoor
