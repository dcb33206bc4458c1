// Kernel regression (Nadaraya and Watson, 1964) of the previews' gradient on longitude, with a wrapped normal
// kernel. It is computed as a Fourier series, which unlike a histogram does not depend on where longitude 0
// is.
#include "stitch/hints/plainest_longitude.h"

#include <algorithm>
#include <complex>

#include "base/parallel.h"

namespace pixmoor {
namespace {

// The kernel is about as wide as a tree or a house, so that the least detail is not a gap within one.
constexpr double kernel_sigma = radians(8);
constexpr int harmonics = 28;  // the kernel's spectrum ends here
constexpr int block_side = 8;

/// The Fourier coefficients of the weighted detail, and of the weights alone.
struct Spectra {
  std::array<std::complex<double>, harmonics> detail{};
  std::array<std::complex<double>, harmonics> weight{};

  double detail_at(double longitude) const {
    const std::complex<double> step = std::polar(1.0, -longitude);
    std::complex<double> detail_sum;
    std::complex<double> weight_sum;
    for (int k = harmonics - 1; k >= 0; --k) {
      detail_sum = detail_sum * step + detail[k];
      weight_sum = weight_sum * step + weight[k];
    }
    // Where next to nothing is seen, next to nothing would be cut.
    return detail_sum.real() / (weight_sum.real() + 0.1 * weight[0].real());
  }
};

/// The mean difference between neighbouring pixels in a block, or nothing if a part of it is hidden.
std::optional<double> detail_of(const Raster<std::uint8_t>& grey, int left, int top) {
  int sum = 0;
  std::uint8_t least = 255;
  for (int y = top; y < top + block_side; ++y) {
    for (int x = left; x < left + block_side; ++x) {
      const std::uint8_t here = grey.at(x, y);
      const std::uint8_t right = grey.at(x + 1, y);
      const std::uint8_t below = grey.at(x, y + 1);
      sum += std::abs(here - right) + std::abs(here - below);
      least = std::min({least, here, right, below});
    }
  }
  return least > 0 ? std::optional(0.5 * sum / (block_side * block_side)) : std::nullopt;
}

Spectra spectra_of(const Preview& preview, const Matrix3& to_level) {
  const Raster<std::uint8_t>& grey = preview.grey();
  std::vector<Point> middles;
  std::vector<double> details;
  for (int top = 0; top + block_side < grey.height; top += block_side) {
    for (int left = 0; left + block_side < grey.width; left += block_side) {
      const std::optional<double> detail = detail_of(grey, left, top);
      if (!detail) continue;
      middles.push_back({left + block_side / 2.0, top + block_side / 2.0});
      details.push_back(*detail);
    }
  }
  std::vector<std::complex<double>> steps;
  std::vector<std::complex<double>> waves;
  for (const Vector3 own : preview.rays(std::move(middles))) {
    const Vector3 ray = to_level * own;
    // People look at the horizon, and every meridian passes through the poles.
    const double weight = ray.x * ray.x + ray.z * ray.z + 1e-12;
    steps.push_back(std::complex(ray.z, ray.x) / std::sqrt(weight));
    waves.emplace_back(weight);
  }
  Spectra spectra;
  for (int k = 0; k < harmonics; ++k) {
    std::complex<double> detail;
    std::complex<double> weight;
    for (std::size_t i = 0; i < waves.size(); ++i) {
      detail += details[i] * waves[i];
      weight += waves[i];
      waves[i] *= steps[i];
    }
    spectra.detail[k] = detail;
    spectra.weight[k] = weight;
  }
  return spectra;
}

/// The place of a periodic function's least value. Each of the coarse samples' dips is refined by parabolas.
template <class Function>
double lowest_point(const Function& value_at) {
  constexpr int samples = 120;
  std::array<double, samples> values{};
  for (int i = 0; i < samples; ++i) values[i] = value_at(2 * pi * i / samples);
  std::pair<double, double> best{values[0], 0};
  for (int i = 0; i < samples; ++i) {
    if (values[i] > values[(i + 1) % samples] || values[i] > values[(i + samples - 1) % samples]) continue;
    double place = 2 * pi * i / samples;
    for (const double step : {2 * pi / samples, 1e-2, 1e-3, 1e-3}) {
      const double before = value_at(place - step);
      const double after = value_at(place + step);
      const double curvature = before + after - 2 * value_at(place);
      if (curvature > 0)
        place += std::clamp(step * (before - after) / (2 * curvature), -pi / samples, pi / samples);
    }
    best = std::min(best, {value_at(place), place});
  }
  return best.second;
}

}  // namespace

std::optional<double> plainest_longitude(std::span<const Preview> previews, const Matrix3& to_level) {
  std::vector<Spectra> by_view(previews.size());
  parallel_for(static_cast<int>(previews.size()),
               [&](int i) { by_view[i] = spectra_of(previews[i], to_level); });
  Spectra all;
  for (int k = 0; k < harmonics; ++k) {
    const double kernel = (k == 0 ? 1 : 2) * std::exp(-std::pow(k * kernel_sigma, 2) / 2);
    for (const Spectra& spectra : by_view) {
      all.detail[k] += kernel * spectra.detail[k];
      all.weight[k] += kernel * spectra.weight[k];
    }
  }
  if (all.detail[0].real() == 0) return std::nullopt;
  return lowest_point([&](double longitude) { return all.detail_at(longitude); });
}

}  // namespace pixmoor
