// Backward warping, target(p) = source(f(p)), with nearest, bilinear or bicubic interpolation. The function f
// is a map of coordinates, or the inverse of an affine transform or a homography. Undistortion first makes
// such a map from a lens model.
#include "imgproc/geometry/remap.h"

#include <utility>
#include <vector>

#include "base/linear_algebra.h"
#include "imgproc/arguments.h"
#include "imgproc/batches.h"
#include "imgproc/geometry/remap.launch.h"
#include "imgproc/geometry/sampling.h"
#include "imgproc/rows.h"
#include "pixmoor/batch.h"

namespace pixmoor {
namespace {

constexpr int max_side = 1 << 20;

int taps_of(Interpolation interpolation) {
  if (interpolation == Interpolation::area)
    fail<InputError>("interpolation is area, which only resize takes");
  return 1 << static_cast<int>(interpolation);
}

/// The mapping that undoes a matrix. `name` is for the error.
kernels::SourceMapping backward_mapping(const std::array<double, 9>& matrix, std::string_view name) {
  if (!std::isnormal(Matrix3{matrix}.determinant())) fail<InputError>("{} has no inverse", name);
  const std::array<double, 9> back = inverse({matrix}).values;
  const bool is_affine = back[6] == 0 && back[7] == 0;
  const double scale = is_affine ? back[8] : std::hypot(back[6], back[7], back[8]);
  kernels::SourceMapping mapping{is_affine ? kernels::from_affine : kernels::from_perspective, {}};
  std::ranges::transform(back, mapping.matrix,
                         [&](double value) { return static_cast<float>(value / scale); });
  return mapping;
}

void require_one_or_each(std::size_t given, int count, std::string_view what) {
  if (given != 1 && std::cmp_not_equal(given, count))
    fail<InputError>("there are {} {} for {} pictures; expected one for all, or one for each", given, what,
                     count);
}

}  // namespace

DeviceArray sized_target(Stream& stream, const DeviceArray& source, const DeviceArray& map, Size size,
                         const DeviceArray& target, int count) {
  require_image(source);
  require_size(size, 0, max_side);
  picture_height(source, count, "source");
  const Shape shape = with_size(source.shape(), {size.width, batch_height(size.height, count)});
  if (source.shape().empty() && !shape.empty()) fail<InputError>("source has no pixels to sample");
  return make_target(stream, target, shape, {source, map});
}

DeviceArray sample_image(Stream& stream, const DeviceArray& source, const DeviceArray& map,
                         const kernels::SourceMapping& mapping, const Sampling& sampling, DeviceArray target,
                         int count) {
  const int taps = taps_of(sampling.interpolation);
  if (target.shape().empty()) return target;
  kernels::BorderRule border_rule{static_cast<int>(sampling.border), {}};
  std::ranges::copy(sampling.fill, border_rule.fill);
  const ElementType type = source.shape().type;
  if (is_cpu(stream)) {
    const Image maps = on_cpu(stream, map);
    const auto sample_one = [&](int i, const Image& from, const Image& to) {
      kernels::SourceMapping own = mapping;
      const bool has_own_map = mapping.kind == kernels::from_own_map;
      if (has_own_map) own.kind = kernels::from_map;
      if (mapping.kind == kernels::from_own_matrix) {
        own.kind = kernels::from_perspective;
        std::copy_n(maps.row<float>(i), maps.width(), own.matrix);
      }
      sample_cpu(from, has_own_map ? picture_in(maps, i, count) : maps, own, border_rule, taps, to);
    };
    for_each_picture(on_cpu(stream, source), on_cpu(stream, target), count, sample_one);
    return target;
  }
  const kernels::Pixels size = one_of(pixels_of(target), count);
  launch_over(stream, size.width, divide_up(size.height, kernels::sampled_rows), count,
              kernels::SampleImage{type, source.channels(), taps, source, map, target,
                                   one_of(pixels_of(source), count), size, element_pitch(map),
                                   limits_of(type), mapping, border_rule});
  return target;
}

DeviceArray remap_batch(Stream& stream, const DeviceArray& source, int count, const DeviceArray& maps,
                        int map_count, const Sampling& sampling, const DeviceArray& target) {
  require_shape(maps.shape(), {maps.width(), maps.height(), 2, ElementType::f32}, "map");
  const Size size{maps.width(), picture_height(maps, map_count, "map")};
  require_one_or_each(map_count, count, "maps");
  return sample_image(stream, source, maps, {map_count == 1 ? kernels::from_map : kernels::from_own_map, {}},
                      sampling, sized_target(stream, source, maps, size, target, count), count);
}

DeviceArray warp_affine_batch(Stream& stream, const DeviceArray& source, int count,
                              std::span<const std::array<double, 6>> matrices, Size size,
                              const Sampling& sampling, const DeviceArray& target) {
  std::vector<std::array<double, 9>> squares(matrices.size(), {0, 0, 0, 0, 0, 0, 0, 0, 1});
  for (std::size_t i = 0; i < matrices.size(); ++i) std::ranges::copy(matrices[i], squares[i].begin());
  return warp_perspective_batch(stream, source, count, squares, size, sampling, target);
}

DeviceArray warp_perspective_batch(Stream& stream, const DeviceArray& source, int count,
                                   std::span<const std::array<double, 9>> matrices, Size size,
                                   const Sampling& sampling, const DeviceArray& target) {
  require_one_or_each(matrices.size(), count, "matrices");
  const DeviceArray result = sized_target(stream, source, {}, size, target, count);
  if (matrices.size() == 1)
    return sample_image(stream, source, {}, backward_mapping(matrices[0], "matrix"), sampling, result, count);
  const Image table({9, count, 1, ElementType::f32});
  for (int i = 0; i < count; ++i)
    std::ranges::copy(backward_mapping(matrices[i], fmt::format("matrix {}", i)).matrix, table.row<float>(i));
  return sample_image(stream, source, upload(stream, table), {kernels::from_own_matrix, {}}, sampling, result,
                      count);
}

DeviceArray remap(Stream& stream, const DeviceArray& source, const DeviceArray& map, const Sampling& sampling,
                  const DeviceArray& target) {
  return remap_batch(stream, source, 1, map, 1, sampling, target);
}

DeviceArray warp_affine(Stream& stream, const DeviceArray& source, const std::array<double, 6>& matrix,
                        Size size, const Sampling& sampling, const DeviceArray& target) {
  return warp_affine_batch(stream, source, 1, {&matrix, 1}, size, sampling, target);
}

DeviceArray warp_perspective(Stream& stream, const DeviceArray& source, const std::array<double, 9>& matrix,
                             Size size, const Sampling& sampling, const DeviceArray& target) {
  return warp_perspective_batch(stream, source, 1, {&matrix, 1}, size, sampling, target);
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
