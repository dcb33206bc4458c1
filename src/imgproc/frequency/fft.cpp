// The fast Fourier transform of radix 2 (Cooley and Tukey, "An Algorithm for the Machine Calculation of
// Complex Fourier Series", 1965), along the columns and then the rows:
//   target(u, v) = sum of source(x, y) * exp(sign * 2 pi i (u x / width + v y / height)).
#include "imgproc/frequency/fft.h"

#include <bit>

#include "base/linear_algebra.h"
#include "imgproc/arguments.h"
#include "imgproc/frequency/fft.launch.h"

namespace pixmoor {
namespace {

// The host computes them, since a GPU's sine may be good to only 11 bits.
std::vector<float> twiddles_for(int length, FftDirection direction) {
  std::vector<float> twiddles;
  for (int i = 0; i < length / 2; ++i) {
    const double angle = static_cast<int>(direction) * 2 * pi * i / length;
    twiddles.insert(twiddles.end(),
                    {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))});
  }
  return twiddles;
}

void fft_on_gpu(Stream& stream, DeviceArray source, const DeviceArray& target, FftDirection direction) {
  const int width = source.width();
  const int height = source.height();
  // The passes alternate between two arrays, and the last must write the target.
  const std::array arrays{target, DeviceArray(stream, target.shape())};
  int passes_left =
      std::countr_zero(static_cast<unsigned>(width)) + std::countr_zero(static_cast<unsigned>(height));
  for (const bool is_vertical : {true, false}) {
    const int length = is_vertical ? height : width;
    const Buffer<float> twiddles(stream, twiddles_for(length, direction));
    for (int span = 1; span < length; span *= 2) {
      const DeviceArray& written = arrays[--passes_left % 2];
      const int columns = is_vertical ? width : width / 2;
      const int rows = is_vertical ? height / 2 : height;
      launch_over(stream, columns, rows,
                  kernels::FftPass{.source = source,
                                   .twiddles = twiddles,
                                   .target = written,
                                   .columns = columns,
                                   .rows = rows,
                                   .source_pitch = element_pitch(source),
                                   .target_pitch = element_pitch(written),
                                   .is_vertical = is_vertical ? 1 : 0,
                                   .span = span});
      source = written;
    }
  }
}

}  // namespace

DeviceArray fft(Stream& stream, const DeviceArray& source, FftDirection direction,
                const DeviceArray& target) {
  const Shape& shape = source.shape();
  const auto is_allowed = [](int side) {
    return side > 1 && std::has_single_bit(static_cast<unsigned>(side));
  };
  if (shape.channels != 2 || shape.type != ElementType::f32 ||
      (!shape.empty() && !(is_allowed(shape.width) && is_allowed(shape.height)))) {
    fail<InputError>("the source is {}; expected two channels of f32, and sides that are powers of two",
                     describe(shape));
  }
  DeviceArray result = make_target(stream, target, shape, {source});
  if (shape.empty()) return result;
  if (!is_cpu(stream)) {
    fft_on_gpu(stream, source, result, direction);
    return result;
  }
  const DeviceArray turned(stream, with_size(shape, {shape.height, shape.width}));
  fft_columns_cpu(on_cpu(stream, source), on_cpu(stream, turned),
                  twiddles_for(shape.height, direction).data());
  fft_columns_cpu(on_cpu(stream, turned), on_cpu(stream, result),
                  twiddles_for(shape.width, direction).data());
  return result;
}

}  // namespace pixmoor
