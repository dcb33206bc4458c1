// Resizing, with pixel centres aligned: target pixel x lies at (x + 0.5) * ratio - 0.5 in the source. Area
// interpolation is a box filter that weights each source pixel by the part of it that the target pixel
// covers. On a GPU, nearest, bilinear and bicubic interpolation use remapping's kernel.
#include "imgproc/arguments.h"
#include "imgproc/batches.h"
#include "imgproc/geometry/resampling.h"
#include "imgproc/geometry/resize.launch.h"
#include "imgproc/geometry/sampling.h"
#include "pixmoor/batch.h"
#include "runtime/stream/pieces.h"

namespace pixmoor {
namespace {

float ratio_of(int source_size, int size) { return static_cast<float>(1.0 * source_size / size); }

void average_areas(Stream& stream, const DeviceArray& source, int count, float across, float down,
                   const DeviceArray& target) {
  const ElementType type = source.shape().type;
  const int channels = source.channels();
  const kernels::Pixels from = one_of(pixels_of(source), count);
  const kernels::Pixels size = one_of(elements_of(target), count);
  if (across * down <= runtime::max_loop_iterations) {
    launch_over(
        stream, size.width, size.height, count,
        kernels::AverageAreas{type, source, target, from, size, channels, limits_of(type), across, down});
    return;
  }
  const DeviceArray between(stream, {target.width(), source.height(), channels, ElementType::f32});
  launch_over(stream, size.width, from.height, count,
              kernels::AverageIntoFloats{
                  type, source, between, from, one_of(elements_of(between), count), channels, {}, across, 1});
  launch_over(stream, size.width, size.height, count,
              kernels::AverageFromFloats{type, between, target, one_of(pixels_of(between), count), size,
                                         channels, limits_of(type), 1, down});
}

}  // namespace

DeviceArray resize_batch(Stream& stream, const DeviceArray& source, int count, Size size,
                         Interpolation interpolation, const DeviceArray& target) {
  DeviceArray result = sized_target(stream, source, {}, size, target, count);
  if (result.shape().empty()) return result;
  const float across = ratio_of(source.width(), size.width);
  const float down = ratio_of(source.height() / count, size.height);
  if (is_cpu(stream)) {
    for_each_picture(on_cpu(stream, source), on_cpu(stream, result), count,
                     [&](int, const Image& from, const Image& to) { resize_cpu(from, interpolation, to); });
  } else if (interpolation == Interpolation::area) {
    average_areas(stream, source, count, across, down, result);
  } else {
    sample_image(stream, source, {}, {kernels::from_scale, {across, 0, 0, 0, down}},
                 {interpolation, Border::replicate}, result, count);
  }
  return result;
}

DeviceArray resize(Stream& stream, const DeviceArray& source, Size size, Interpolation interpolation,
                   const DeviceArray& target) {
  return resize_batch(stream, source, 1, size, interpolation, target);
}

}  // namespace pixmoor
