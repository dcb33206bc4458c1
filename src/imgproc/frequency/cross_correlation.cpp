// Linear cross-correlation by the correlation theorem (Stockham, "High-Speed Convolution and Correlation",
// 1966): the inverse transform of A * conjugate(B), with enough zeros around both that no shift wraps. Two
// real channels share each complex transform.
#include "imgproc/frequency/cross_correlation.h"

#include <bit>

#include "base/parallel.h"
#include "imgproc/arguments.h"
#include "imgproc/frequency/cross_correlation.launch.h"
#include "imgproc/frequency/cross_correlation.shared.h"
#include "imgproc/frequency/fft.h"

namespace pixmoor {
namespace {

DeviceArray padded_spectrum(Stream& stream, const DeviceArray& image, const DeviceArray& scratch, int left,
                            int top) {
  clear_bytes(stream, bytes_of(scratch));
  copy(stream, image, scratch.region(left, top, image.width(), image.height()));
  return fft(stream, scratch, FftDirection::forward);
}

void multiply_spectra(Stream& stream, const DeviceArray& a, const DeviceArray& b, const DeviceArray& target) {
  const int width = target.width();
  const int height = target.height();
  if (!is_cpu(stream)) {
    launch_over(stream, width, height,
                kernels::MultiplySpectra{.a = a, .b = b, .target = target, .width = width, .height = height});
    return;
  }
  const float* first = on_cpu(stream, a).row<float>(0);
  const float* second = on_cpu(stream, b).row<float>(0);
  const Image powers = on_cpu(stream, target);
  parallel_strips(height, 64, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      auto* row = powers.row<kernels::Complex>(y);
      for (int x = 0; x < width; ++x) row[x] = kernels::cross_power(first, second, width, height, x, y);
    }
  });
}

}  // namespace

DeviceArray cross_correlate(Stream& stream, const DeviceArray& a, const DeviceArray& b) {
  for (const Shape& shape : {a.shape(), b.shape()}) {
    if (shape.channels != 2 || shape.type != ElementType::f32)
      fail<InputError>("cannot correlate {}; expected two channels of f32", describe(shape));
  }
  if (a.shape().empty() || b.shape().empty()) return {stream, with_size(a.shape(), {})};
  const Size size{a.width() + b.width() - 1, a.height() + b.height() - 1};
  const auto padded = [](int side) { return static_cast<int>(std::bit_ceil(std::max<unsigned>(side, 2))); };
  const DeviceArray scratch(stream, with_size(a.shape(), {padded(size.width), padded(size.height)}));
  require_indexable(scratch);
  const DeviceArray of_a = padded_spectrum(stream, a, scratch, b.width() - 1, b.height() - 1);
  const DeviceArray of_b = padded_spectrum(stream, b, scratch, 0, 0);
  multiply_spectra(stream, of_a, of_b, scratch);
  return fft(stream, scratch, FftDirection::inverse, of_a).region(0, 0, size.width, size.height);
}

DeviceArray correlate_circularly(Stream& stream, const DeviceArray& pair, Whitening whitening) {
  const DeviceArray spectrum = fft(stream, pair, FftDirection::forward);
  const int width = pair.width();
  const int height = pair.height();
  const int is_whitened = whitening == Whitening::on ? 1 : 0;
  if (is_cpu(stream)) {
    const float* values = on_cpu(stream, spectrum).row<float>(0);
    const Image powers = on_cpu(stream, pair);
    parallel_for(height, [&](int y) {
      auto* row = powers.row<kernels::Complex>(y);
      for (int x = 0; x < width; ++x)
        row[x] = kernels::scaled_cross_power(values, width, height, x, y, is_whitened);
    });
  } else {
    launch_over(stream, width, height, kernels::CrossOwnSpectra{spectrum, pair, width, height, is_whitened});
  }
  return fft(stream, pair, FftDirection::inverse, spectrum);
}

}  // namespace pixmoor
