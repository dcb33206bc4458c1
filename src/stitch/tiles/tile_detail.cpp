// Prewhitening for the generalised cross-correlation (Knapp and Carter, "The Generalized Correlation Method
// for Estimation of Time Delay", 1976). Phase correlation flattens the spectrum, which also lifts the noise,
// and spreads each object over the whole tile. A difference of Gaussians flattens the band that holds detail,
// and leaves each object where it is, so that an overlap can be judged by its own pixels.
#include "stitch/tiles/tile_detail.h"

#include <numeric>

#include "base/median.h"
#include "base/parallel.h"
#include "imgproc/to_grey.h"

namespace pixmoor {
namespace {

// The band, as the sigmas of two Gaussians in working pixels.
constexpr double fine_sigma = 0.6;
constexpr double coarse_sigma = 2;
// The knee, in medians of the absolute detail. On a blank ground that is 15 standard deviations of the noise.
constexpr double knee_in_medians = 22;

DeviceArray band_pass(Stream& stream, const DeviceArray& pixels, Size size) {
  // The median removes hot pixels, and some noise.
  DeviceArray grey = median_blur(stream, to_grey(stream, pixels), 3);
  if (size.width != grey.width() || size.height != grey.height())
    grey = resize(stream, grey, size, Interpolation::area);
  return combine(stream, gaussian_blur(stream, grey, fine_sigma), Operation::subtract,
                 gaussian_blur(stream, grey, coarse_sigma));
}

TileDetail compressed(const Image& band) {
  remove_column_means(band);
  remove_row_means(band);
  const std::span<const float> values(band.row<float>(0), band.row<float>(band.height()));
  std::vector<double> sample;
  double squares = 0;
  for (std::size_t i = 0; i < values.size(); i += 7) {
    sample.push_back(std::abs(values[i]));
    squares += sample.back() * sample.back();
  }
  // A drawing has no noise to set the knee, and a constant tile has only the filters' rounding errors.
  constexpr double least_knee = 1e-3;
  const double knee = std::max({knee_in_medians * median_of(sample),
                                std::sqrt(squares / static_cast<double>(sample.size())), least_knee});
  TileDetail detail{{band.width(), band.height(), std::vector<std::int16_t>(values.size())}, knee};
  std::ranges::transform(values, detail.values.cells.begin(), [knee](double value) {
    return static_cast<std::int16_t>(TileDetail::unit * value / std::sqrt(value * value + knee * knee));
  });
  return detail;
}

/// The median, as far as the values agree on it. It overwrites them.
double shared_value(std::span<double> values) {
  const double median = median_of(values);
  for (double& value : values) value = std::abs(value - median);
  const double spread = 2 * median_of(values);
  return median == 0 ? 0 : median * median * median / (median * median + spread * spread);
}

// What most tiles have at one pixel belongs to the camera: dust, a scale bar, the grid of a JPEG.
void remove_fixed_pattern(std::vector<TileDetail>& details) {
  constexpr std::size_t fewest_tiles = 6;
  constexpr std::size_t most_sampled = 15;
  const Size size = std::ranges::max(details, {}, [](const TileDetail& detail) {
                      return detail.values.cells.size();
                    }).size();
  std::vector<TileDetail*> alike;
  for (TileDetail& detail : details) {
    if (detail.values.width == size.width && detail.values.height == size.height) alike.push_back(&detail);
  }
  if (alike.size() < fewest_tiles) return;
  parallel_for(size.height, [&](int y) {
    std::vector<double> sample(std::min(alike.size(), most_sampled));
    for (int x = 0; x < size.width; ++x) {
      for (std::size_t i = 0; i < sample.size(); ++i)
        sample[i] = alike[i * alike.size() / sample.size()]->values.at(x, y);
      const double pattern = shared_value(sample);
      for (TileDetail* detail : alike) {
        std::int16_t& value = detail->values.at(x, y);
        value = static_cast<std::int16_t>(
            std::clamp<double>(value - pattern, -TileDetail::unit, TileDetail::unit));
      }
    }
  });
}

}  // namespace

void remove_column_means(const Image& grey) {
  std::vector<float> sums(grey.width());
  for (int y = 0; y < grey.height(); ++y)
    std::transform(sums.begin(), sums.end(), grey.row<float>(y), sums.begin(), std::plus());
  for (int y = 0; y < grey.height(); ++y) {
    for (int x = 0; x < grey.width(); ++x)
      grey.row<float>(y)[x] -= sums[x] / static_cast<float>(grey.height());
  }
}

void remove_row_means(const Image& grey) {
  for (int y = 0; y < grey.height(); ++y) {
    const std::span row(grey.row<float>(y), grey.width());
    const float mean = std::accumulate(row.begin(), row.end(), 0.0F) / static_cast<float>(grey.width());
    for (float& value : row) value -= mean;
  }
}

double TileDetail::contrast(const Rect& area) const {
  double powers = 0;
  for (int y = area.y; y < area.y + area.height; ++y) {
    for (int x = area.x; x < area.x + area.width; ++x) {
      const double square = std::pow(values.at(x, y) / unit, 2);
      powers += std::pow(square / std::max(1 - square, 0.01), 2);
    }
  }
  return area.empty() ? 0 : knee * std::pow(powers / static_cast<double>(area.area()), 0.25);
}

std::vector<TileDetail> find_detail(Stream& stream, PhotoStore& store, std::span<const Tile> tiles,
                                    double scale) {
  std::vector<int> photos;
  for (const Tile& tile : tiles) photos.push_back(tile.photo);
  std::vector<TileDetail> details(tiles.size());
  store.visit(stream, photos, [&](int photo, const DevicePhoto& on_device) {
    const auto scaled = [&](int side) { return std::max(1, static_cast<int>(std::lround(side / scale))); };
    const DeviceArray& pixels = on_device.pixels;
    const DeviceArray band = band_pass(stream, pixels, {scaled(pixels.width()), scaled(pixels.height())});
    details[std::ranges::find(photos, photo) - photos.begin()] = compressed(to_host(stream, band));
  });
  remove_fixed_pattern(details);
  return details;
}

}  // namespace pixmoor
