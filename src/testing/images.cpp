#include "testing/images.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "runtime/shape.h"

namespace pixmoor::testing {
namespace {

template <class Visit>
auto with_row(const Image& image, int y, const Visit& visit) {
  return with_element_type(image.shape().type, [&]<class T>(T) { return visit(image.row<T>(y)); });
}

}  // namespace

Image make_image(const Shape& shape, const std::function<double(int, int, int)>& value) {
  Image image(shape);
  for (int y = 0; y < shape.height; ++y) {
    with_row(image, y, [&]<class T>(T* row) {
      for (int i = 0; i < shape.width * shape.channels; ++i) {
        const double exact = value(i / shape.channels, y, i % shape.channels);
        row[i] = static_cast<T>(std::is_integral_v<T> ? std::floor(exact + 0.5) : exact);
      }
    });
  }
  return image;
}

Image random_image(const Shape& shape, unsigned seed) {
  std::minstd_rand random(seed);
  const double scale = full_scale(shape.type) / std::minstd_rand::max();
  return make_image(shape, [&](int, int, int) { return static_cast<double>(random()) * scale; });
}

Image flat_image(const Shape& shape, double value) {
  return make_image(shape, [=](int, int, int) { return value; });
}

double element(const Image& image, int x, int y, int channel) {
  return with_row(image, y,
                  [&](auto* row) { return static_cast<double>(row[x * image.channels() + channel]); });
}

double full_scale(ElementType type) {
  return type == ElementType::u8 ? 255 : type == ElementType::f32 ? 1 : 65535;
}

double max_difference(const Image& a, const Image& b) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (a.shape() != b.shape()) return infinity;
  double largest = 0;
  for (int y = 0; y < a.height(); ++y) {
    for (int i = 0; i < a.width() * a.channels(); ++i) {
      const double difference = std::abs(element(a, 0, y, i) - element(b, 0, y, i));
      largest = std::isnan(difference) ? infinity : std::max(largest, difference);
    }
  }
  return largest;
}

Image blurred(const Image& image, double sigma) {
  const int radius = static_cast<int>(std::ceil(5 * sigma));
  std::vector<double> taps;
  for (int i = -radius; i <= radius; ++i) taps.push_back(std::exp(-0.5 * i * i / (sigma * sigma)));
  const double total = std::reduce(taps.begin(), taps.end());
  const auto mirrored = [](int index, int size) {
    while (index < 0 || index >= size) index = index < 0 ? -index : 2 * size - 2 - index;
    return index;
  };
  const auto pass = [&](const Image& source, int dx, int dy) {
    return make_image({image.width(), image.height(), image.channels(), ElementType::f32},
                      [&](int x, int y, int c) {
                        double sum = 0;
                        for (int i = -radius; i <= radius; ++i) {
                          sum += taps[i + radius] * element(source, mirrored(x + i * dx, image.width()),
                                                            mirrored(y + i * dy, image.height()), c);
                        }
                        return sum / total;
                      });
  };
  return pass(pass(image, 1, 0), 0, 1);
}

double psnr(const Image& a, const Image& b) {
  if (a.shape() != b.shape()) return 0;
  double sum = 0;
  for (int y = 0; y < a.height(); ++y) {
    for (int i = 0; i < a.width() * a.channels(); ++i) {
      sum += std::pow(element(a, 0, y, i) - element(b, 0, y, i), 2);
    }
  }
  return 10 * std::log10(255.0 * 255 * a.width() * a.height() * a.channels() / sum);
}

}  // namespace pixmoor::testing
