#include "imgproc/frequency/fft.h"

#include <complex>

#include "base/linear_algebra.h"
#include "imgproc/frequency/cross_correlation.h"
#include "pixmoor/imgproc.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(Fourier);

Shape complex_shape(Size size) { return {size.width, size.height, 2, ElementType::f32}; }

Image plain_transform(const Image& source, FftDirection direction) {
  return make_image(source.shape(), [&](int u, int v, int channel) {
    std::complex<double> sum;
    for (int y = 0; y < source.height(); ++y) {
      for (int x = 0; x < source.width(); ++x) {
        const double turns = 1.0 * u * x / source.width() + 1.0 * v * y / source.height();
        sum += std::complex(element(source, x, y, 0), element(source, x, y, 1)) *
               std::polar(1.0, static_cast<int>(direction) * 2 * pi * turns);
      }
    }
    return channel == 0 ? sum.real() : sum.imag();
  });
}

Image plain_correlation(const Image& a, const Image& b) {
  const Size size{a.width() + b.width() - 1, a.height() + b.height() - 1};
  return make_image(complex_shape(size), [&](int column, int row, int channel) {
    const int left = column + 1 - b.width();
    const int top = row + 1 - b.height();
    double sum = 0;
    for (int y = std::max(0, top); y < std::min(a.height(), top + b.height()); ++y) {
      for (int x = std::max(0, left); x < std::min(a.width(), left + b.width()); ++x)
        sum += element(a, x, y, channel) * element(b, x - left, y - top, channel);
    }
    return sum;
  });
}

TEST_P(Fourier, TransformFollowsItsDefinition) {
  for (const Size size : {Size{2, 2}, Size{256, 2}, Size{4, 128}, Size{32, 16}, Size{45, 10}, Size{6, 72}}) {
    for (const FftDirection direction : {FftDirection::forward, FftDirection::inverse}) {
      const Image source = random_image(complex_shape(size), 1);
      const DeviceArray target = padded_array(source.shape());
      fft(stream, upload_padded(source), direction, target);
      EXPECT_LT(max_difference(to_host(stream, target), plain_transform(source, direction)), 2e-4);
    }
  }
}

TEST_P(Fourier, CorrelationFollowsItsDefinition) {
  for (const auto& [first, second] :
       {std::pair<Size, Size>{{1, 1}, {1, 1}}, {{37, 5}, {29, 12}}, {{3, 19}, {71, 1}}}) {
    const Image a = random_image(complex_shape(first), 2);
    const Image b = random_image(complex_shape(second), 3);
    const DeviceArray sums = cross_correlate(stream, upload_padded(a), upload_padded(b));
    EXPECT_LT(max_difference(to_host(stream, sums), plain_correlation(a, b)), 1e-4);
  }
}

TEST_P(Fourier, TakesEmptyImagesAndRefusesOtherForms) {
  const DeviceArray empty(stream, complex_shape({0, 4}));
  const DeviceArray odd(stream, complex_shape({7, 4}));
  const DeviceArray real(stream, {4, 4, 1, ElementType::f32});
  EXPECT_TRUE(fft(stream, empty, FftDirection::forward).shape().empty());
  EXPECT_TRUE(cross_correlate(stream, odd, empty).shape().empty());
  EXPECT_THAT([&] { fft(stream, odd, FftDirection::forward); }, throws<InputError>("products of 2, 3 and 5"));
  EXPECT_THAT([&] { cross_correlate(stream, odd, real); }, throws<InputError>("two channels"));
}

}  // namespace
}  // namespace pixmoor::testing
